//! The schema, the reference and the shipped scenes stay true to the program.

use std::path::PathBuf;
use std::process::Command;

use test_tools::test_needs;

use crate::support::{Folder, Output, files_below, in_repository, plays_video};

#[test]
fn what_is_generated_is_committed_as_it_comes() {
    for (command, path) in [("schema", "schemas/choreograph.xsd"), ("schema --format markdown", "docs/reference.md")] {
        let committed = std::fs::read_to_string(in_repository(path)).unwrap();
        assert!(Folder::with(&[]).run(command).succeeds() == committed, "run `cargo run -- {command} > {path}`");
    }
}

#[test]
fn every_scene_is_clean_and_has_its_cues() {
    check_scenes(false);
}

#[test_needs(ffmpeg)]
fn every_scene_with_video_is_clean_and_has_its_cues() {
    check_scenes(true);
}

fn check_scenes(with_video: bool) {
    let all = files_below("scenes", "xml").into_iter().chain(files_below("examples", "xml"));
    for scene in all.filter(|scene| plays_video(scene) == with_video) {
        Output::of(Folder::with(&[]).command("check --strict").arg(&scene)).succeeds();
        assert!(
            scene.with_extension("cues").exists() && std::fs::read_to_string(&scene).unwrap().lines().count() < 100,
            "{scene:?}"
        );
    }
}

#[test_needs(xmllint)]
fn an_outside_validator_takes_our_scenes_and_rejects_a_misspelling() {
    let validate = |files: Vec<PathBuf>| {
        Output::of(
            Command::new("xmllint")
                .args(["--noout", "--schema"])
                .arg(in_repository("schemas/choreograph.xsd"))
                .args(files),
        )
    };
    validate(
        [files_below("scenes", "xml"), files_below("examples", "xml"), files_below("src/cli/starter", "xml")].concat(),
    )
    .succeeds();
    for (slip, named) in
        [(r#"<sphere radious="1"/>"#, "radious"), (r#"<sphere radius="1,5"/>"#, "1,5"), ("<spere/>", "spere")]
    {
        let folder = Folder::with(&[(
            "s.xml",
            &format!(r#"<scene><repeat id="i" end="2"><node>{slip}</node></repeat></scene>"#),
        )]);
        validate(vec![folder.path("s.xml")]).fails_saying(3, named);
    }
}

#[test]
fn every_element_listed_as_not_supported_is_reported_with_its_reason() {
    let manual = Folder::with(&[]).run("schema --format markdown").succeeds();
    let table = manual.split_once("\n## Not supported").unwrap().1;
    let rows: Vec<_> = table.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | ")).collect();
    assert!(rows.len() > 5);
    for (names, reason) in rows {
        for name in names.split("`, `") {
            let said =
                Folder::with(&[("scene.xml", &format!("<scene><{name}/></scene>"))]).run("check scene.xml").stderr;
            let wanted = [&format!("`<{name}>` is not supported"), "scene.xml:1:9", reason.trim_end_matches(" |")];
            assert!(wanted.iter().all(|words| said.contains(words)), "{said}");
        }
    }
}

#[test]
fn every_element_in_the_reference_has_an_example_that_holds_it() {
    let manual = Folder::with(&[]).run("schema --format markdown").succeeds();
    let sections: Vec<_> = manual.split("\n### ").skip(1).filter_map(|section| section.split_once('\n')).collect();
    assert!(sections.len() > 100);
    for (name, text) in sections {
        let example = text.split("```").nth(1).unwrap_or_default();
        let holds_it = [" ", ">", "/", "\n"].iter().any(|end| example.contains(&format!("<{name}{end}")));
        assert!(holds_it, "give `<{name}>` an example in src/scene/vocabulary/examples.md");
    }
}

#[test]
fn the_index_of_scenes_lists_them_all() {
    let index = std::fs::read_to_string(in_repository("scenes/README.md")).unwrap();
    for scene in files_below("scenes", "xml") {
        let name = scene.file_name().unwrap().to_str().unwrap();
        assert!(index.contains(&format!("{name})")), "add {name} to scenes/README.md");
    }
}
