//! `<text>`, and the fonts and scripts that it shares with labels.

use std::ops::Range;

use image::RgbImage;
use test_tools::test_needs;

use crate::pictures::{shoot, studio};
use crate::support::{Folder, Output, hangs_on, passes};

#[test]
fn content_is_literal_but_for_live_references_and_loses_its_indentation() {
    passes(
        r"<scalar id='n' value='1'/><set id='to' value='18'/><node id='sign'><text id='words'>
            (10-{#to}) ({$root:n}+1) \{$x} \(
               next &lt;line&gt;
          </text></node>",
        r#"1 assign root n 2
           1 expect sign:words.value == "(10-18) (2+1) {$x} \\(\u{a}next <line>"
           2 assign sign words.value set
           3 assign root n 3
           3 expect sign:words.value == set"#,
    );
}

#[test]
fn width_alignment_and_line_height_place_the_lines() {
    let scene = "<scene><node id='it'><text width='4' align='right' valign='bottom' line_height='2'>HHHH HHHH</text></node></scene>";
    let cues = "0 expect it:bounds == -2.7 0.65 0 -0.1 3.35 0 within 0.1";
    hangs_on("width align valign line_height", scene, cues);
}

#[test]
fn a_billboard_text_faces_the_camera_and_leaves_its_node_alone() {
    let scene = "<scene><viewpoint position='10 0 0' look_at='0 0 0'/><node id='it'><text billboard='true'>HHHH</text></node></scene>";
    hangs_on(
        "billboard",
        scene,
        "0 expect it:bounds == 0 -0.35 -1.3 0 0.35 1.3 within 0.1\n0 expect it:rotation == 0 0 0",
    );
}

#[test]
fn a_font_is_used_and_a_missing_or_broken_one_is_a_warning_and_a_fallback() {
    let hack = epaint_default_fonts::HACK_REGULAR;
    for (bytes, warning, right) in [
        (Some(hack), "", 2.3),
        (None, "cannot find the file", 0.4),
        (Some(&hack[..2000]), "is damaged", 0.4),
        (Some(b"wOF2 and so on"), "WOFF", 0.4),
        (Some(b""), "no TrueType or OpenType", 0.4),
    ] {
        let folder = Folder::with(&[
            ("scene.xml", "<scene><node id='it'>\n<text font='own.ttf'>iiiiiiii</text></node></scene>"),
            ("scene.cues", &format!("0 expect it:bounds[4] == {right} within 0.6\n")),
        ]);
        bytes.inspect(|bytes| folder.write("own.ttf", bytes));
        let Output { status, stderr, .. } = folder.run("simulate --quiet --cues scene.cues");
        assert!(
            status == Some(0) && stderr.contains(warning) && stderr.contains("scene.xml:2:") != warning.is_empty(),
            "{stderr}"
        );
    }
}

#[test]
fn a_character_that_no_font_has_is_a_warning_at_load_or_when_it_comes() {
    passes("<text>👍🏽</text>", "1 wait");
    // No font has a noncharacter.
    passes("<text>a&#xFDD0;</text>", "1 expect warned U+FDD0 1 times");
    for shown in [
        "<text>{$name}</text>",
        "<overlay><label>{$root:name}</label></overlay>",
        "<overlay><field for='root:name'/></overlay>",
    ] {
        let cues = "1 assign root name \"\\u{fdd1}\"\n5 expect warned U+FDD1 1 times";
        passes(&format!("<scalar id='name' type='string'/>{shown}"), cues);
    }
}

/// The words as a label and as a shape, white on black from the top right corner. `size` and `width` are in pixels.
fn drawn(words: &str, size: u32, width: u32) -> [RgbImage; 2] {
    let (metres, wide) = (size as f32 / 10.0, width as f32 / 10.0);
    [
        format!("<overlay><label anchor='top_right' margin='5' align='right' size='{size}' width='{width}'>{words}</label></overlay>"),
        format!("<node position='9.5 9.5 0' color='white'><text align='right' valign='top' lit='false' size='{metres}' width='{wide}'>{words}</text></node>"),
    ]
    .map(|content| shoot(&studio(), &content).0)
}

/// The stretches of columns that have ink, where a gap of up to `gap` columns does not count.
fn inked(picture: &RgbImage, gap: u32) -> Vec<Range<u32>> {
    let columns: Vec<_> = (0..200).filter(|x| (0..200).any(|y| picture.get_pixel(*x, y).0[0] > 60)).collect();
    columns.chunk_by(|a, b| b - a <= gap + 1).map(|run| run[0]..run[run.len() - 1] + 1).collect()
}

#[test_needs(egl, noto)]
fn arabic_joins_and_runs_from_right_to_left() {
    for picture in drawn("سلسل", 40, 190) {
        assert_eq!(inked(&picture, 0).len(), 1);
    }
    for picture in drawn("س&#x200C;ل&#x200C;س&#x200C;ل", 40, 190) {
        assert_eq!(inked(&picture, 0).len(), 4);
    }
    // The first letter is a thin stroke that joins nothing after it.
    for picture in drawn("اسس", 40, 190) {
        let widths: Vec<_> = inked(&picture, 0).iter().map(Range::len).collect();
        assert!(matches!(widths[..], [50..200, ..10]), "{widths:?}");
    }
}

#[test_needs(egl, noto)]
fn a_devanagari_vowel_sign_goes_before_the_consonant_that_it_follows() {
    for (syllable, consonant) in drawn("कि", 80, 190).iter().zip(drawn("क", 80, 190)) {
        let letter = inked(&consonant, 0)[0].clone();
        // Below the head line, the consonant is where it is by itself.
        let differs = |x, y| syllable.get_pixel(x, y).0[0].abs_diff(consonant.get_pixel(x, y).0[0]) > 100;
        assert!(!(letter.start + 2..200).any(|x| (45..100).any(|y| differs(x, y))));
        assert!(inked(syllable, 0)[0].start + 15 < letter.start);
    }
}

#[test_needs(egl, noto)]
fn japanese_wraps_without_spaces_and_starts_no_line_with_a_full_stop() {
    for picture in drawn("日本語の文章を折返す。", 20, 101) {
        let line = |row: u32| image::imageops::crop_imm(&picture, 0, 5 + 25 * row, 200, 25).to_image();
        let left = |line: RgbImage| line.enumerate_pixels().filter(|it| it.2.0[0] > 60).map(|it| it.0).min();
        let characters: Vec<_> = (0..4).map(|row| left(line(row)).map_or(0, |x| (195 - x + 10) / 20)).collect();
        assert_eq!(characters, [5, 4, 2, 0]);
    }
}

#[test_needs(egl, noto)]
fn a_line_of_mixed_direction_is_in_visual_order() {
    let widths = |words: &str| drawn(words, 16, 190).map(|it| inked(&it, 6).iter().map(Range::len).collect::<Vec<_>>());
    let words = ["H", "שש", "ששש", "HHHHH"];
    let alone = words.map(|word| widths(word)[0][0]);
    for (written, seen) in [([0, 1, 2, 3], [0, 2, 1, 3]), ([1, 0, 3, 2], [2, 0, 3, 1])] {
        for line in widths(&written.map(|index| words[index]).join("   ")) {
            let are_alike = line.iter().zip(seen).all(|(width, index)| width.abs_diff(alone[index]) <= 2);
            assert!(line.len() == 4 && are_alike, "{line:?} from {alone:?}");
        }
    }
}

#[test_needs(noto)]
fn a_recording_keeps_the_fonts_that_were_found_at_load_and_later_and_replays_with_none_installed() {
    let folder = Folder::with(&[
        (
            "scene.xml",
            r#"<scene><scalar id="name" type="string"/><node id="sign"><text>مرحبا {$root:name}</text><on change="bounds">print(me.bounds);</on></node>
            <overlay><label>{$root:name}<on change="bounds">print(me.bounds);</on></label></overlay></scene>"#,
        ),
        ("fonts.conf", "<fontconfig><dir prefix='relative'>no-fonts</dir></fontconfig>"),
    ]);
    let live = folder.start("--record night.cues --trace live.jsonl");
    live.send("/node/root/name हिन्दी");
    (0..5).for_each(|_| _ = live.ask("root/x"));
    live.stop();
    let (trace, recording) = (folder.read("live.jsonl"), folder.read("night.cues"));
    assert!(recording.matches("<system font>").count() == 2 && !trace.contains("warning"), "{recording}{trace}");
    let without_fonts =
        |arguments| Output::of(folder.command(arguments).env("FONTCONFIG_FILE", folder.path("fonts.conf")));
    assert!(without_fonts("check scene.xml").stderr.contains("no font has"));
    assert_eq!(without_fonts("simulate --cues night.cues").succeeds(), trace);
}
