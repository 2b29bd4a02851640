//! Facts about the pixels of the overlay, in a picture 200 pixels square.

use image::RgbImage;
use test_tools::test_needs;

use crate::coverage::mutation::Mutation;
use crate::pictures::{shoot_with, studio};

#[track_caller]
fn draw(content: &str, cues: &str) -> RgbImage {
    let folder = studio();
    folder.write("scene.cues", format!("{cues}\n"));
    let (shot, warnings) = shoot_with(&folder, content, "--cues scene.cues --frames 60");
    assert_eq!(warnings, "");
    shot.0
}

fn places(picture: &RgbImage, is_wanted: impl Fn([u8; 3]) -> bool) -> Vec<(u32, u32)> {
    picture.enumerate_pixels().filter(|(.., pixel)| is_wanted(pixel.0)).map(|(x, y, _)| (x, y)).collect()
}

#[track_caller]
fn follows_its_colours(name: &str, required: &str, words: &str) {
    let color = if name == "picture" { "" } else { "color='lime'" };
    let widget = format!("<{name} background='#0000c8' opacity='0.6' {color} {required}>{words}</{name}>");
    let picture = draw(&if name == "overlay" { widget } else { format!("<overlay size='30'>{widget}</overlay>") }, "");
    assert!(places(&picture, |pixel| pixel == [0, 0, 120]).len() > 100, "{name}");
    assert!(name == "picture" || places(&picture, |[red, green, _]| red == 0 && green > 120).len() > 10, "{name}");
}

#[test_needs(egl)]
fn every_widget_follows_its_color_background_and_opacity() {
    let widgets = [
        ("overlay", "", "<label size='30'>HH</label>"),
        ("panel", "", "<label>HH</label>"),
        ("picture", "href='flag.png' width='100' height='40'", ""),
        ("choice", "options='a b'", "HH"),
        ("plot", "for='root:x'", "HH"),
    ];
    let plain = ["label", "button", "toggle", "slider", "field"].map(|name| (name, "", "HH"));
    for (name, required, words) in widgets.into_iter().chain(plain) {
        if Mutation::current().is_none_or(|it| it.is_about(name)) {
            follows_its_colours(name, required, words);
        }
    }
}

#[test_needs(egl)]
fn each_control_shows_hover_press_and_focus_and_can_be_read_on_any_ground() {
    for control in ["button", "toggle", "slider value='0.5'", "field", "choice options='wide'"] {
        let scene = format!("<overlay><{control} id='it' width='80'/></overlay>");
        let looks = ["", "1 aim it", "1 key tab", "1 aim it\n1 press left"].map(|cues| draw(&scene, cues));
        assert!((0..4).all(|index| !looks[..index].contains(&looks[index])), "{control}");
    }
    for (ground, color) in [("white", ""), ("#111", ""), ("#111", "color='black'"), ("white", "color='yellow'")] {
        let picture =
            draw(&format!("<overlay background='{ground}'><button {color} size='60'>H</button></overlay>"), "");
        let greens = || (40..120).map(|x| picture.get_pixel(x, 70).0[1]);
        assert!(greens().max().unwrap() - greens().min().unwrap() > 170, "{ground} {color}");
    }
}

#[test_needs(egl)]
fn a_picture_is_upright_a_panel_clips_and_rounds_and_a_label_aligns() {
    let picture = draw(
        "<node color='white'><plane size='100' lit='false'/></node><overlay>
           <panel anchor='top_left' height='48'><picture href='flag.png'/></panel>
           <panel anchor='bottom_left' width='60' height='60' radius='30' background='black'/>
           <label anchor='right' width='100' align='right' color='black' size='40'>H</label></overlay>",
        "",
    );
    let at = |x, y| picture.get_pixel(x, y).0;
    assert_eq!([at(10, 10), at(40, 10), at(10, 40), at(10, 55)], [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3]]);
    assert_eq!([at(30, 170), at(2, 197)], [[0; 3], [255; 3]]);
    let ink: Vec<_> = places(&picture, |pixel| pixel[0] < 100).into_iter().filter(|(x, _)| *x > 70).collect();
    assert!(!ink.is_empty() && ink.iter().all(|(x, _)| *x > 170));
}

#[test_needs(egl)]
fn a_plot_draws_its_values_against_time_between_its_ends() {
    let line = |attributes: &str| {
        let scene = format!(
            "<scalar id='v'/><overlay><plot anchor='center' width='200' height='200' for='root:v' {attributes}/></overlay>"
        );
        let picture = draw(&scene, "30 assign root v 1");
        let mut blue = places(&picture, |[red, _, blue]| blue > 200 && red < 110);
        let legend_end = places(&picture, |[red, ..]| red > 150).iter().filter(|(_, y)| *y < 22).map(|it| it.0).max();
        blue.retain(|(_, y)| *y > 25);
        blue.sort_unstable();
        (blue[0], blue[blue.len() - 1], legend_end.unwrap())
    };
    let (first, last, legend) = line("seconds='1'");
    assert!(first.0 < 50 && first.1 > 165 && last.0 > 170 && last.1 < 40, "{first:?} {last:?}");
    let (first, last, longer_legend) = line("seconds='2' min='-1' max='3' legend='A much longer name,'");
    assert!((100..120).contains(&first.0) && (130..146).contains(&first.1), "{first:?}");
    assert!((96..112).contains(&last.1) && longer_legend > legend + 40, "{last:?}");
}
