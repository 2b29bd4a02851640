//! What is shown over the scene without being asked for: errors and `write_message`.

use egui::{Align2, Area, Color32, Context, Frame, Id, RichText};

use crate::diagnostic::Diagnostic;
use crate::host::activity::RecentActivity;

const MAX_ERRORS_SHOWN: usize = 3;

pub fn has_content(activity: &RecentActivity, shader_errors: &[Diagnostic]) -> bool {
    activity.caption().is_some() || !activity.load_errors.is_empty() || !shader_errors.is_empty()
}

pub fn show(context: &Context, activity: &RecentActivity, shader_errors: &[Diagnostic]) {
    let banner = |name, anchor, offset: [f32; 2], fill, contents: &dyn Fn(&mut egui::Ui)| {
        Area::new(Id::new(name)).anchor(anchor, offset).interactable(false).fade_in(false).show(context, |ui| {
            ui.set_max_width((context.available_rect().width() - 64.0).max(100.0));
            Frame::new().fill(fill).corner_radius(6).inner_margin(12).show(ui, contents);
        });
    };
    if let Some(caption) = activity.caption() {
        banner("caption", Align2::CENTER_BOTTOM, [0.0, -28.0], Color32::from_black_alpha(170), &|ui| {
            ui.label(RichText::new(caption).size(22.0).color(Color32::WHITE));
        });
    }
    let (heading, errors) = match &activity.load_errors[..] {
        [] => ("A shader does not compile. The last good one goes on.", shader_errors),
        errors => ("The saved scene does not load. The last good one goes on.", errors),
    };
    if !errors.is_empty() {
        banner("errors", Align2::LEFT_TOP, [16.0, 16.0], Color32::from_rgba_unmultiplied(70, 14, 18, 240), &|ui| {
            ui.label(RichText::new(heading).size(16.0).color(Color32::WHITE));
            for error in errors.iter().take(MAX_ERRORS_SHOWN) {
                ui.label(
                    RichText::new(error.render(false)).monospace().size(13.0).color(Color32::from_rgb(255, 220, 215)),
                );
            }
            if errors.len() > MAX_ERRORS_SHOWN {
                ui.label(format!("and {} more, in the terminal", errors.len() - MAX_ERRORS_SHOWN));
            }
        });
    }
}
