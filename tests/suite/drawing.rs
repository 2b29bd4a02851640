//! What the renderer leaves out or makes cheaper, and that this does not show.

use test_tools::test_needs;

use crate::pictures::{Shot, shoot, studio};
use crate::support::{CAMERA, Folder};

fn work(content: &str) -> [u64; 2] {
    let folder = Folder::with(&[("scene.xml", &format!("<scene>{CAMERA}{content}</scene>"))]);
    let stats = folder.run("render scene.xml -o shot.png --size 200x200 --frames 1 --stats -").json();
    ["draw_calls", "uploaded_bytes"].map(|name| stats[name].as_u64().unwrap())
}

#[test_needs(egl)]
fn shapes_that_no_camera_or_light_sees_are_not_sent() {
    let field = |count| {
        format!("<box/><repeat id='i' end='{count}'><node position='(900 + {{#i}}) 0 0'><box/></node></repeat>")
    };
    assert_eq!(work(&field(10)), work(&field(10_000)));
}

#[test_needs(egl)]
fn a_shape_that_is_out_of_sight_still_casts_its_shadow_into_it() {
    let blocker = "<light type='parallel' position='-4 0 1'/><node position='-16 0 4'><box size='2'/></node>";
    let shot = shoot(&studio(), &format!("<plane size='20'/>{blocker}"));
    assert!(shot.brightness(0.0, 0.0) + 30 < shot.brightness(0.0, 4.0));
}

#[test_needs(egl)]
fn a_sphere_is_round_at_every_size() {
    let ortho = "<user><view_volume type='ortho' left='-10' right='10' bottom='-10' top='10'/></user>";
    for radius in [0.3, 1.0, 1.3, 3.0, 9.0] {
        let Shot(picture) = shoot(&studio(), &format!("{ortho}<sphere radius='{radius}' color='white' lit='false'/>"));
        for (x, y, pixel) in picture.enumerate_pixels() {
            let outside = (x as f32 - 99.5).hypot(y as f32 - 99.5) - radius * 10.0;
            assert!(outside.abs() < 0.9 || pixel[0] == if outside > 0.0 { 0 } else { 255 }, "{radius} at {x}, {y}");
        }
    }
}

#[test_needs(egl)]
fn a_camera_inside_one_of_many_boxes_sees_its_walls() {
    let others =
        "<repeat id='i' end='3'><node position='({#i} * 2 - 4) 0 -30'><box lit='false' color='lime'/></node></repeat>";
    let shot = shoot(&studio(), &format!("{others}<box size='30' lit='false' color='red'/>"));
    assert_eq!(shot.hues(&[(0.0, 0.0), (9.0, 9.0)]), "rr");
}

#[test_needs(egl)]
fn hard_shadows_can_be_asked_for_on_the_scene_or_a_window() {
    let folder = studio();
    let stage = "<light type='parallel' position='-1 0 1'/><plane size='20'/><node position='-9 0 7'><plane size='4 30'/></node>";
    let blurred_pixels = |scene: &str, environment: &str| {
        folder.write("scene.xml", format!("<scene {scene}>{environment}{CAMERA}{stage}</scene>"));
        folder.run("render scene.xml -o shot.png --size 200x200").succeeds();
        let shot = Shot(folder.picture("shot.png"));
        let between = shot.brightness(-2.0, 0.0) + 5..shot.brightness(3.0, 0.0) - 5;
        (-20..20).filter(|x| between.contains(&shot.brightness(*x as f32 / 10.0 + 0.05, 0.0))).count()
    };
    assert!(blurred_pixels("", "") > 2 && blurred_pixels("shadows='hard'", "") <= 1);
    assert!(blurred_pixels("", "<environment><windows><window shadows='hard'/></windows></environment>") <= 1);
}

#[cfg(target_os = "linux")]
#[test_needs(xvfb)]
fn a_window_at_another_rate_shows_places_between_two_steps() {
    // The card moves 16 pixels a step, so at whole steps its edge is always at a multiple of 16.
    let card = "<node color='red'><plane size='0.8' lit='false'/>
        <animate attribute='x' from='-7.6' to='8.4' dur='(20 / 60)' repeat='forever'/></node>";
    let desktop = crate::support::Desktop::open(&format!("<scene>{CAMERA}{card}</scene>"), 96, "--refresh 75");
    let left = |picture: &crate::support::Picture| picture.box_of([255, 0, 0]).map(|[left, ..]| (left + 8) % 16);
    desktop.wait_to_see("the card between two steps", |picture| left(picture).is_some_and(|it| (4..=12).contains(&it)));
}
