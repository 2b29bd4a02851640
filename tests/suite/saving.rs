//! Real files, saved in each of the ways that editors have.

use std::fs::{self, File};
use std::io::Write;

use crate::support::{Folder, Live};

fn scene(version: u32) -> String {
    format!(r#"<scene><scalar id="version" value="{version}"/><scalar id="kept"/></scene>"#)
}

#[test]
fn every_way_of_saving_reloads_once_and_keeps_the_state() {
    let folder = Folder::with(&[("show/scene.xml", &scene(0))]);
    let live = Live::start(folder.command("run show/scene.xml --headless --listen 127.0.0.1:0"));
    live.send("/node/root/kept 7");
    let (path, beside) = (folder.path("show/scene.xml"), folder.path("show/scene.xml~"));
    let ways: [&dyn Fn(String); 6] = [
        &|text| fs::write(&path, text).unwrap(),
        &|text| fs::write(&beside, text).and_then(|()| fs::rename(&beside, &path)).unwrap(),
        &|text| fs::rename(&path, &beside).and_then(|()| fs::write(&path, text)).unwrap(),
        &|text| fs::remove_file(&path).and_then(|()| fs::write(&path, text)).unwrap(),
        &|text| {
            folder.write("next/scene.xml", text);
            fs::rename(folder.path("show"), folder.path("old"))
                .and_then(|()| fs::rename(folder.path("next"), folder.path("show")))
                .unwrap();
        },
        &|text| {
            // A save that changes nothing comes first. It must not cause a reload.
            fs::write(&path, fs::read(&path).unwrap()).unwrap();
            live.ask("root/kept");
            fs::write(&path, text).unwrap();
        },
    ];
    for (version, save) in (1..).zip(ways) {
        save(scene(version));
        live.wait_until("root/version", &version.to_string());
    }
    live.process.wait_until_it_prints("reloaded", 6);
    assert_eq!((live.process.printed().matches("reloaded").count(), live.ask("root/kept")), (6, "7".into()));
}

#[test]
fn a_half_written_file_leaves_the_last_good_scene_running() {
    let folder = Folder::with(&[("scene.xml", &scene(0))]);
    let live = folder.start("--trace -");
    let (text, mut file) = (scene(1), File::create(folder.path("scene.xml")).unwrap());
    file.write_all(&text.as_bytes()[..20]).unwrap();
    live.process.wait_until_it_prints(r#""kind":"reload","value":"failed""#, 1);
    live.process.wait_until_it_prints("--> scene.xml:1:", 1);
    assert_eq!(live.ask("root/version"), "0");
    file.write_all(&text.as_bytes()[20..]).unwrap();
    drop(file);
    live.wait_until("root/version", "1");
}

#[test]
fn files_that_are_still_missing_are_watched() {
    let folder = Folder::with(&[("scene.xml", r#"<scene><sound href="sounds/deep/bell.wav"/></scene>"#)]);
    let live = folder.start("");
    folder.write("sounds/deep/bell.wav", "RIFF");
    live.process.wait_until_it_prints("reloaded", 1);
    folder.write("scene.xml", r#"<scene><include href="parts/later.inc"/></scene>"#);
    live.process.wait_until_it_prints("reload failed", 1);
    folder.write("parts/later.inc", r#"<rhai href="tools.rhai"/><on message="go">me.x = answer();</on>"#);
    folder.write("parts/tools.rhai", "fn answer() { 1 }");
    live.process.wait_until_it_prints("reloaded", 2);
    folder.write("parts/tools.rhai", "fn answer() { 42 }");
    live.process.wait_until_it_prints("reloaded", 3);
    live.send("go");
    live.wait_until("root/x", "42");
}
