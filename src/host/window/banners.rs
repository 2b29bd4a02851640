//! What is shown over the scene without being asked for: errors and `write_message`.

use egui::{Align2, Area, Color32, Context, Frame, Id, RichText};

use crate::diagnostic::Diagnostic;
use crate::host::activity::RecentActivity;

const MAX_ERRORS_SHOWN: usize = 3;

pub struct Errors {
    heading: &'static str,
    shown: Vec<String>,
    others: usize,
}

pub fn errors(activity: &RecentActivity, of_shaders: &[Diagnostic]) -> Option<Errors> {
    let (heading, errors) = match &activity.load_errors[..] {
        [] => ("A shader does not compile. The last good one goes on.", of_shaders),
        errors => ("The saved scene does not load. The last good one goes on.", errors),
    };
    let shown: Vec<_> = errors.iter().take(MAX_ERRORS_SHOWN).map(|error| error.render(false)).collect();
    (!shown.is_empty()).then(|| Errors { heading, others: errors.len() - shown.len(), shown })
}

pub fn show(context: &Context, caption: Option<&str>, errors: Option<&Errors>) {
    let banner = |name, anchor, offset: [f32; 2], fill, contents: &dyn Fn(&mut egui::Ui)| {
        Area::new(Id::new(name)).anchor(anchor, offset).interactable(false).fade_in(false).show(context, |ui| {
            ui.set_max_width((context.available_rect().width() - 64.0).max(100.0));
            Frame::new().fill(fill).corner_radius(6).inner_margin(12).show(ui, contents);
        });
    };
    if let Some(caption) = caption {
        banner("caption", Align2::CENTER_BOTTOM, [0.0, -28.0], Color32::from_black_alpha(170), &|ui| {
            ui.label(RichText::new(caption).size(22.0).color(Color32::WHITE));
        });
    }
    if let Some(Errors { heading, shown, others }) = errors {
        banner("errors", Align2::LEFT_TOP, [16.0, 16.0], Color32::from_rgba_unmultiplied(70, 14, 18, 240), &|ui| {
            ui.label(RichText::new(*heading).size(16.0).color(Color32::WHITE));
            for error in shown {
                ui.label(RichText::new(error).monospace().size(13.0).color(Color32::from_rgb(255, 220, 215)));
            }
            if *others > 0 {
                ui.label(format!("and {others} more, in the terminal"));
            }
        });
    }
}
