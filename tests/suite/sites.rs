//! `export`, with a pretended runtime. `bindings/browser/tests` runs the real one in a browser.

use serde_json::Value as Json;
use test_tools::test_needs;

use crate::support::{Folder, in_repository};

fn with_runtime(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    folder.write("built/version.txt", env!("CARGO_PKG_VERSION"));
    folder.write("built/index.html", "the page");
    folder.write("built/choreograph_bg.wasm", "the runtime");
    folder
}

fn picture(shade: u8) -> Vec<u8> {
    [&b"P6 1 1 255 "[..], &[shade; 3]].concat()
}

fn manifest(folder: &Folder) -> Json {
    serde_json::from_str(&folder.read("site/choreograph.json")).unwrap()
}

fn published(folder: &Folder) -> Vec<String> {
    let files = manifest(folder)["files"].as_array().unwrap().clone();
    for file in &files {
        let path = folder.path("site").join(file["address"].as_str().unwrap());
        assert_eq!(Some(path.metadata().unwrap().len()), file["bytes"].as_u64());
    }
    files.iter().map(|file| file["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_site_holds_every_file_that_the_scene_reads_and_nothing_of_its_folder() {
    let scene = r#"<scene title="A &lt;b&gt;"><include href="../common/wall.xml"/><data id="rows" href="rows.csv"/>
        <node><box><texture id="face" href="first.ppm"/></box><on key="n">me["face.href"] = "in a script.ppm";</on></node></scene>"#;
    let folder = with_runtime(&[
        ("private/piece/scene.xml", scene),
        ("private/common/wall.xml", "<scene><box/></scene>"),
        ("private/piece/rows.csv", "name,picture\r\na,faces/in#a%table.ppm\r\nb,gone.png\r\n"),
        ("private/piece/notes.txt", "secret"),
        ("private/piece/more/list2.csv", "name"),
        ("private/piece/more/.hidden", "secret"),
    ]);
    for (shade, name) in (0..).zip(["first", "in a script", "faces/in#a%table", "more/deep/computed", "unused"]) {
        folder.write(&format!("private/piece/{name}.ppm"), picture(shade));
    }
    let said =
        folder.run("export ./private/piece/scene.xml -o site --runtime built --include private/piece/more").stderr;
    assert!(said.contains("`gone.png` is left out"), "{said}");
    let expected = "../common/wall.xml|faces/in#a%table.ppm|first.ppm|in a script.ppm|more/deep/computed.ppm|more/list2.csv|rows.csv|scene.xml";
    assert_eq!(published(&folder).join("|"), expected);
    assert!(!folder.read("site/choreograph.json").contains("private"));
    assert_eq!(manifest(&folder)["title"], "A <b>");
    assert_eq!(
        [folder.read("site/index.html"), folder.read("site/runtime/choreograph_bg.wasm")],
        ["the page", "the runtime"]
    );
}

#[test]
fn a_new_export_keeps_the_files_of_old_recordings_and_overwrites_no_other_page() {
    let folder = with_runtime(&[("scene.xml", "<scene/>"), ("home/index.html", "mine")]);
    folder.run("export scene.xml -o site --runtime built").succeeds();
    let old = format!("site/{}", manifest(&folder)["files"][0]["address"].as_str().unwrap());
    folder.write("scene.xml", "<scene><box/></scene>");
    folder.run("export scene.xml -o site --runtime built --seed random").succeeds();
    assert_eq!((folder.read(&old).as_str(), &manifest(&folder)["has_random_seed"]), ("<scene/>", &Json::Bool(true)));
    folder.run("export scene.xml -o home --runtime built").fails_saying(1, "`export` did not write it");
    assert_eq!(folder.read("home/index.html"), "mine");
}

#[test]
fn mistakes_are_named_and_write_nothing() {
    let scene = r#"<scene><set id="code" value="a"/><on at="0">print(constant("code"));</on></scene>"#;
    let folder = with_runtime(&[("a/scene.xml", scene), ("broken.xml", "<scene><box"), ("old/version.txt", "0.0.1")]);
    for (arguments, status, words) in [
        ("a/scene.xml --runtime a", 1, "cargo build-browser"),
        ("a/scene.xml --runtime old", 1, "is of choreograph 0.0.1"),
        ("broken.xml --runtime built", 1, "broken.xml:1"),
        ("a/scene.xml --runtime built --allow cod", 1, "did you mean `code`?"),
        ("a/scene.xml --runtime built --include old", 1, "is not within the scene's folder"),
        ("a/scene.xml --runtime built --hub tcp://127.0.0.1:9100", 2, "ws://HOST:PORT"),
        ("a/scene.xml --runtime built --post javascript:alert(1)", 2, "https://HOST/PATH"),
    ] {
        folder.run(&format!("export -o site {arguments}")).fails_saying(status, words);
        assert!(!folder.path("site").exists(), "{arguments}");
    }
    folder.run("export -o site a/scene.xml --runtime built --allow code").succeeds();
}

#[test]
fn what_a_browser_cannot_do_is_warned_of() {
    let scene = r#"<scene listen="9005"><host id="synth" address="9001"/><midi id="pads"/>
        <audio_input id="room"/>
        <node><box><texture camera="0"/></box></node></scene>"#;
    let said = with_runtime(&[("scene.xml", scene)]).run("export scene.xml -o site --runtime built").stderr;
    for words in
        ["UDP, so nothing passes to or from the host `synth`", "no MIDI", "port 9005", "no microphone", "scene.xml:3"]
    {
        assert!(said.contains(words), "{words}: {said}");
    }
}

#[test_needs(egl)]
fn a_shader_that_only_a_desktop_takes_is_warned_of_at_its_line() {
    let scene = "<scene><box><shader><fragment_shader>void main() {\nfloat a = 1; gl_FragColor = vec4(a); }</fragment_shader></shader></box></scene>";
    let folder = with_runtime(&[("scene.xml", scene)]);
    folder.run("check --strict scene.xml").succeeds();
    let said = folder.run("export scene.xml -o site --runtime built").stderr;
    assert!(said.contains("in a browser: GLSL") && said.contains("scene.xml:2") && said.contains("`1.0`"), "{said}");
}

#[test_needs(ffmpeg)]
fn a_video_comes_with_its_facts() {
    let folder = with_runtime(&[("a/scene.xml", r#"<scene><box><texture href="fire.webm"/></box></scene>"#)]);
    folder.write("a/fire.webm", std::fs::read(in_repository("scenes/pieces/fire.webm")).unwrap());
    folder.run("export a/scene.xml -o site --runtime built").succeeds();
    assert_eq!(published(&folder), ["<video facts>/fire.webm.json", "fire.webm", "scene.xml"]);
}
