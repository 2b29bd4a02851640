use serde_json::json;

use crate::support::{Folder, Output, files_below, in_repository};

#[test]
fn test_finds_and_passes_the_cases_of_several_folders() {
    let folders = ["tests/cases/core", "tests/cases/live", "examples"];
    let count: usize = folders.iter().map(|folder| files_below(folder, "cues").len()).sum();
    let report = Output::of(Folder::with(&[]).command("test").args(folders.map(in_repository))).succeeds();
    assert!(report.ends_with(&format!("\n{count} passed, 0 failed\n")), "{report}");
}

#[test]
fn a_new_folder_passes_its_test_and_is_never_overwritten() {
    let folder = Folder::with(&[]);
    folder.run("new show").succeeds();
    assert!(folder.run("test show").succeeds().ends_with("1 passed, 0 failed\n"));
    folder.run("check --strict show/scene.xml").succeeds();
    folder.run("new show").fails_saying(1, "there already");
    assert!(folder.read("show/scene.xml").contains(r#"xsi:noNamespaceSchemaLocation="choreograph.xsd">"#));
    folder.write("study/stroop.csv", "mine");
    folder.run("new study --template experiment").fails_saying(1, "stroop.csv` is there already");
    assert!(!folder.path("study/scene.xml").exists());
    folder.run("new other --template lesson").fails_saying(2, "installation, performance, experiment, class");
}

#[test]
fn what_cannot_run_gets_a_plain_message() {
    let folder = Folder::with(&[
        ("broken.xml", "<scene><node></scene>"),
        ("empty.xml", ""),
        ("good.xml", "<scene/>"),
        ("folder/readme", ""),
    ]);
    folder.run("missing.xml").fails_saying(1, "cannot find the file `missing.xml`");
    folder.run("run broken.xml").fails_saying(1, "broken.xml:1:9");
    folder.run("check empty.xml").fails_saying(1, "holds no elements");
    folder.run("check folder").fails_saying(1, "cannot read `folder`");
    folder.run("test folder").fails_saying(1, "no `.cues` file");
    if cfg!(target_os = "linux") {
        folder.run("good.xml").fails_saying(1, "--headless");
        let said =
            Output::of(folder.command("good.xml --listen 0").env("DISPLAY", "nonsense")).fails_saying(1, "--headless");
        assert!(!said.contains("panicked"), "{said}");
    }
    for wrong in [
        "",
        "simulat",
        "check good.xml --size 0x0",
        "check good.xml --limit dpeth=1",
        "check good.xml --set a",
        "run good.xml --host h=nowhere",
    ] {
        folder.run(wrong).fails_saying(2, "--help");
    }
}

#[test]
fn a_failed_expectation_shows_its_line_and_what_happened() {
    let folder = Folder::with(&[
        ("s.xml", r#"<on at="0">print("hello");</on>"#),
        ("s.cues", "1 expect said goodbye\n1 expect root:x == 2\n1 aim nobody\n"),
    ]);
    let said = folder.run("test s.cues").fails_saying(1, "1 | 1 expect said goodbye");
    assert!(
        ["said so far: `hello` (1)", "`root:x` is `0`", "no node `nobody`"].iter().all(|words| said.contains(words)),
        "{said}"
    );
}

#[test]
fn the_trace_has_its_documented_fields() {
    let scene = r#"<scene><host id="h" address="1"/><log id="l"/><sound id="s" begin="0"/>
<on at="0">me.send("m", 1); me.state = "on"; udp("h", "/u"); print("\"é\""); log("l", 1, "a"); throw "oops";</on></scene>"#;
    let trace = Folder::with(&[("s.xml", scene)]).run("simulate s.xml").succeeds();
    insta::assert_snapshot!(trace);
}

#[test]
fn the_dump_keeps_namesakes_apart() {
    let folder = Folder::with(&[(
        "s.xml",
        r#"<scene><repeat id="i" end="2"><node id="row{#i}" position="0.1 0 0"><node id="cell"><scalar id="v" type="int" value="{#i}"/></node><node id="cell"/></node></repeat></scene>"#,
    )]);
    folder.run("simulate s.xml --frames 3 --dump d.json --stats s.json").succeeds();
    let dump: serde_json::Value = serde_json::from_str(&folder.read("d.json")).unwrap();
    assert_eq!(
        dump["nodes"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["root", "row1", "cell", "row1/cell@2", "row2", "row2/cell", "row2/cell@4"]
    );
    let cell = &dump["nodes"]["row2/cell"];
    assert_eq!(
        [&dump["frame"], &cell["world_position"], &cell["variables"], &cell["displayed"]],
        [&json!(3), &json!([0.1, 0.0, 0.0]), &json!({"v": 2}), &json!(true)]
    );
    assert!(folder.read("s.json").contains("\"sensors\""));
}

#[cfg(unix)]
#[test]
fn a_signal_ends_a_run_cleanly_and_a_stall_is_warned_of() {
    let folder = Folder::with(&[(
        "scene.xml",
        r#"<terminationScript><command><action><write_console value="bye"/></action></command></terminationScript>"#,
    )]);
    for signal in ["INT", "TERM"] {
        let mut live = folder.start("");
        live.ask("root/x");
        if signal == "INT" {
            live.process.signal("STOP");
            // The stall itself, not a wait for anything. On a busy machine, the stop may come late.
            std::thread::sleep(std::time::Duration::from_secs(3));
            live.process.signal("CONT");
            live.process.wait_until_it_prints("slipped", 1);
        }
        live.process.signal(signal);
        assert_eq!(live.process.exit_status(), Some(0));
        live.process.wait_until_it_prints("bye", 1);
    }
}

#[test]
fn completions_know_the_commands() {
    assert!(Folder::with(&[]).run("completions bash").succeeds().contains("--accept-actions"));
}

#[test]
fn no_result_overwrites_a_file_of_the_scene() {
    let folder = Folder::with(&[("s.xml", "<scene/>"), ("s.cues", "trace s.xml\n1 wait")]);
    for command in
        ["run s.xml --headless --listen 0 --trace ./s.xml", "simulate --cues s.cues --dump s.cues", "test --update"]
    {
        folder.run(command).fails_saying(1, "own files");
    }
    assert_eq!(folder.read("s.xml"), "<scene/>");
}

#[test]
fn an_expectation_that_cannot_fail_or_is_never_reached_is_pointed_out() {
    let folder = Folder::with(&[
        ("s.xml", "<scene/>"),
        ("s.cues", "1 expect heard nobody x 0 times\n9 expect sent nowhere x 0 times"),
    ]);
    assert!(
        folder.run("simulate --cues s.cues --frames 3").fails_saying(0, "ended before").contains("no node `nobody`")
    );
    folder.run("test").fails_saying(1, "no host `nowhere`");
}

#[test]
fn a_question_that_gets_no_reply_fails_so_that_a_watchdog_can_tell() {
    let (folder, silent) = (Folder::with(&[]), crate::support::Peer::new());
    folder.run(&format!("send --wait --to {} /node/root/state", silent.address())).fails_saying(1, "may have stalled");
}

#[test]
fn a_case_that_passes_tells_how_often_its_scene_warned() {
    let scene =
        r#"<node id="n"><box sise="2"/><on message="sensor-mouse-click"/><on message="sensor-mouse-*"/></node>"#;
    let folder =
        Folder::with(&[("s.xml", scene), ("s.cues", "1 expect warned \"no sensor sends `sensor-mouse-click`\"")]);
    assert!(folder.run("test").succeeds().contains("s.cues (2 warnings"));
}
