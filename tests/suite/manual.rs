//! What the manual shows works: its scenes, cues, commands and links, and the edits in its guides.

use std::path::{Path, PathBuf};

use test_tools::test_needs;

use crate::support::{Folder, files_below, in_repository};

fn pages() -> Vec<(PathBuf, String)> {
    let others = ["README.md", "CONTRIBUTING.md", "scenes/README.md"].map(in_repository);
    files_below("docs", "md").into_iter().chain(others).map(|path| (path.clone(), read(&path))).collect()
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// Each fenced block, after the name of its language.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

#[track_caller]
fn assert_silent(folder: &Folder, command: &str, context: &str) {
    let output = folder.run(command);
    assert!(output.status == Some(0) && output.stderr.is_empty(), "{context}\n{}{}", output.stdout, output.stderr);
}

/// Each `xml` block must load with no warning, and a `cues` block must pass on the one before it.
#[test_needs(egl, ffmpeg)]
fn every_scene_loads_and_passes_its_cues() {
    let (folder, mut checked) = (Folder::with(&[]), 0);
    let assets =
        ["glb", "csv", "webm", "ogg", "fs", "frag", "vert"].into_iter().flat_map(|it| files_below("scenes", it));
    for path in assets.chain([in_repository("scenes/pieces/components.xml")]) {
        folder.write(path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
    }
    image::RgbImage::new(4, 4).save(folder.path("picture.png")).unwrap();
    for (path, page) in pages() {
        for (language, text) in blocks(&page) {
            let (file, command) = match language {
                "xml" if text.starts_with("<environment") => ("show.conf", "check --dialect vc show.conf"),
                "xml" => ("scene.xml", "check scene.xml"),
                "cues" => ("scene.cues", "simulate --quiet --cues scene.cues"),
                _ => continue,
            };
            folder.write(file, text);
            assert_silent(&folder, command, &format!("{}\n{text}", path.display()));
            checked += 1;
        }
    }
    assert!(checked > 200);
}

#[test]
fn every_command_is_one_that_the_program_takes() {
    let text: String = pages().iter().flat_map(|(_, page)| blocks(page)).map(|(_, text)| text).collect();
    let commands: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix("choreograph ")?.split(['#', '>']).next()).collect();
    assert!(commands.len() > 10);
    // With `--help` last, the words before it are checked but nothing is run or sent.
    commands.into_iter().for_each(|command| _ = Folder::with(&[]).run(&format!("{command} --help")).succeeds());
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| -> String {
        let kept = heading.trim_start_matches(['#', ' ']).chars().filter(|c| c.is_alphanumeric() || "-_ ".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for (path, page) in pages() {
        let text = prose(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = || prose(&read(&target)).lines().any(|it| it.starts_with('#') && anchor(it) == wanted);
            assert!(target.exists() && (wanted.is_empty() || has_heading()), "{}: {link}", path.display());
        }
    }
}

/// Makes a guide's template, applies each `diff` block to the one file that has its lines, and runs the test.
fn follow_guide(name: &str) {
    let (folder, guide) = (Folder::with(&[]), read(&in_repository(&format!("docs/guides/{name}.md"))));
    assert!(guide.contains(&format!(" --template {name}\n")));
    folder.run(&format!("new . --template {name}")).succeeds();
    folder.run("check --strict scene.xml").succeeds();
    assert!(folder.run("test").succeeds().ends_with("1 passed, 0 failed\n"));
    let edits: Vec<_> = blocks(&guide).filter(|(language, _)| *language == "diff").collect();
    assert!(edits.len() > 1);
    for (_, edit) in edits {
        let without = |sign: char| -> String {
            edit.lines()
                .filter(|line| !line.starts_with(sign))
                .flat_map(|line| [line.get(1..).unwrap_or(""), "\n"])
                .collect()
        };
        let (before, after) = (without('+'), without('-'));
        let files = folder.path("").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let holders: Vec<_> =
            files.filter(|path| std::fs::read_to_string(path).is_ok_and(|text| text.contains(&before))).collect();
        let [file] = &holders[..] else { panic!("{} files have these lines:\n{before}", holders.len()) };
        std::fs::write(file, read(file).replacen(&before, &after, 1)).unwrap();
        assert_silent(&folder, "check scene.xml", edit);
    }
    folder.run("test").succeeds();
}

#[test]
fn the_guide_to_an_installation_can_be_followed() {
    follow_guide("installation");
}

#[test_needs(egl, ffmpeg)]
fn the_guide_to_a_performance_can_be_followed() {
    follow_guide("performance");
}

#[test]
fn the_guide_to_an_experiment_can_be_followed() {
    follow_guide("experiment");
}

#[test]
fn the_guide_to_a_class_can_be_followed() {
    follow_guide("class");
}
