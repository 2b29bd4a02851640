//! What shows where shapes lie over, through and around each other.

use test_tools::test_needs;

use crate::pictures::{Shot, shoot, studio};

const RED: [f32; 3] = [255.0, 0.0, 0.0];
const GREEN: [f32; 3] = [0.0, 255.0, 0.0];
const BLUE: [f32; 3] = [0.0, 0.0, 255.0];

/// Asserts that a pixel is these colours over black, the nearest first, each with an alpha of 0.6.
#[track_caller]
fn assert_blend(shot: &Shot, (x, y): (f32, f32), layers: &[[f32; 3]]) {
    let wanted = [0, 1, 2].map(|channel| layers.iter().rfold(0.0, |behind, layer| layer[channel] * 0.6 + behind * 0.4));
    let found = shot.at(x, y);
    assert!(found.iter().zip(wanted).all(|(a, b)| (*a as f32 - b).abs() <= 2.5), "{found:?} is not {wanted:?}");
}

fn pane(pose: &str, color: &str, size: f32) -> String {
    format!("<node {pose} color='#{color}99'><plane size='{size}' lit='false'/></node>")
}

#[test_needs(egl)]
fn a_small_card_in_front_of_a_large_slanted_pane_is_blended_over_it() {
    let content = pane("rotation='0 60 0'", "0000ff", 16.0) + pane("position='2 0 -2'", "ff0000", 1.0).as_str();
    assert_blend(&shoot(&studio(), &content), (1.7, 0.0), &[RED, BLUE]);
}

#[test_needs(egl)]
fn crossing_panes_each_show_in_front_on_their_own_side_with_or_without_a_shader() {
    let shaded = "<node color='#ffffff99'><plane size='12'><shader><fragment_shader>
        void main() { gl_FragColor = vec4(0, 1, 0, 0.6); }</fragment_shader></shader></plane></node>";
    let crossing = pane("rotation='0 30 0'", "ff0000", 12.0) + pane("rotation='0 -30 0'", "0000ff", 12.0).as_str();
    for middle in [shaded, &pane("", "00ff00", 12.0)] {
        let shot = shoot(&studio(), &(crossing.clone() + middle));
        for step in 2..30 {
            let along = step as f32 / 10.0;
            assert_blend(&shot, (-along, along - 1.5), &[RED, GREEN, BLUE]);
            assert_blend(&shot, (along, along - 1.5), &[BLUE, GREEN, RED]);
        }
    }
}

#[test_needs(egl)]
fn a_ball_inside_a_ball_shows_through_it_though_its_centre_is_nearer() {
    let ball = |z: f32, color: &str, radius: f32| {
        format!("<node position='0 0 {z}' color='#{color}99'><sphere radius='{radius}' lit='false'/></node>")
    };
    let shot = shoot(&studio(), &(ball(0.0, "ff0000", 4.0) + ball(1.0, "0000ff", 1.0).as_str()));
    // From outside, a convex solid shows only its near side.
    assert_blend(&shot, (0.2, 0.3), &[RED, BLUE]);
}

#[test_needs(egl)]
fn layers_beyond_those_that_are_peeled_are_still_drawn_once_each() {
    let faint = |turn| format!("<node rotation='0 {turn} 0' color='#ffffff1a'><plane size='12' lit='false'/></node>");
    let shot = shoot(&studio(), &(-6..6).map(|step| faint(step * 5)).collect::<String>());
    let wanted = 255.0 * (1.0 - (1.0 - 26.0 / 255.0_f32).powi(12));
    assert!((-20..20).all(|step| (shot.brightness(step as f32 / 10.0, 1.0) as f32 - wanted).abs() <= 4.0));
}

fn ink(shot: &Shot) -> u32 {
    shot.0.pixels().map(|pixel| u32::from(pixel[0])).sum()
}

#[test_needs(egl)]
fn text_on_a_panel_shows_whole_and_text_just_behind_it_stays_hidden() {
    let folder = studio();
    let wall = "<node position='0 0 -0.5'><box size='14 6 1' color='black' lit='false'/></node>";
    let poster = "<plane size='13 5' color='black' lit='false'/>";
    for turn in ["0 0 0", "20 35 10", "-30 -70 0"] {
        let ink_with = |panel: &str, z: f32| {
            let text =
                format!("<node position='0 0 {z}'><text value='Wide ink' size='2.5' color='red' lit='false'/></node>");
            ink(&shoot(&folder, &format!("<node rotation='{turn}'>{text}{panel}</node>")))
        };
        let whole = ink_with("", 0.0);
        assert!(whole > 20_000);
        for panel in [wall, poster] {
            assert_eq!((ink_with(panel, 0.0), ink_with(panel, -0.05)), (whole, 0), "{turn}: {panel}");
        }
    }
}

#[test_needs(egl)]
fn a_poster_on_a_wall_shows_whole() {
    let poster = "<plane size='7 3' color='red' lit='false'/>";
    let wall = "<node position='0 0 -0.5'><box size='14 6 1' color='black' lit='false'/></node>";
    let [alone, hung] =
        ["", wall].map(|wall| ink(&shoot(&studio(), &format!("<node rotation='20 35 10'>{poster}{wall}</node>"))));
    assert_eq!(alone, hung);
}

#[test_needs(egl)]
fn a_sky_casts_no_shadow_though_a_screen_and_a_lit_room_do() {
    let folder = studio();
    let stage = "<light type='parallel' position='-1 0 1'/><plane size='16'/>
        <node position='-3 0 3'><box size='1 1 0.1' lit='false'/></node>";
    let lit_and_shadowed = |around: &str| {
        let shot = shoot(&folder, &format!("{stage}{around}"));
        [shot.brightness(0.0, 5.0), shot.brightness(0.0, 0.0)]
    };
    let [lit, shadowed] = lit_and_shadowed("");
    assert!(lit > shadowed + 50);
    let shader = "<shader><fragment_shader>void main() { gl_FragColor = vec4(1); }</fragment_shader></shader>";
    for sky in ["lit='false'>", "emission='blue'>", &format!(">{shader}")] {
        assert_eq!(lit_and_shadowed(&format!("<sphere radius='60' {sky}</sphere>")), [lit, shadowed], "{sky}");
    }
    assert!(lit_and_shadowed("<sphere radius='60'/>")[0] < shadowed + 10);
}
