//! Recordings, stored traces and persisted variables.

use crate::support::{Folder, wait_for};

const COUNTER: &str = r#"<scene><scalar id="count" type="int" persist="true"/><include href="greeting.inc"/>
  <on osc="/add">me.count += event.args[0]; print(`${me.count} ${wall_time} ${rand(0, 1)} ${type_of(event.args[0])}`);</on></scene>"#;

fn counter() -> Folder {
    Folder::with(&[("scene.xml", COUNTER), ("greeting.inc", r#"<on every="0.05">print("tick {#word}");</on>"#)])
}

#[test]
fn a_recording_needs_nothing_but_itself() {
    let folder = counter();
    folder.write("scene.store/variables.json", r#"{"version": 1, "nodes": {"root": {"count": 40}}}"#);
    let live = folder.start("--record night.cues --trace live.jsonl --seed 5 --set word=é");
    live.send("/add 1; /add 1.0; /nothing \"a b\"");
    live.send(b"/cut\0\0\0\0,f\0\0\x01");
    assert_eq!(live.ask("root/count"), "42");
    folder.write("greeting.inc", "<broken");
    live.process.wait_until_it_prints("reload failed", 1);
    folder.write("greeting.inc", r#"<on every="0.05">print("tock");</on>"#);
    live.process.wait_until_it_prints("tock", 1);
    live.stop();
    let moved = Folder::with(&[]);
    ["night.cues", "night.files"]
        .into_iter()
        .for_each(|name| std::fs::rename(folder.path(name), moved.path(name)).unwrap());
    let trace = folder.read("live.jsonl");
    assert_eq!(moved.run("simulate --cues night.cues").succeeds(), trace);
    assert!(["41 1", "i64", "f64", "cut short", "failed", "tock"].iter().all(|word| trace.contains(word)), "{trace}");
    moved.write("other.xml", r#"<on osc="/add">print("other");</on>"#);
    assert_eq!(moved.run("simulate other.xml --cues night.cues").succeeds().matches(r#""other""#).count(), 2);
}

#[test]
fn a_recording_cut_anywhere_replays_up_to_the_cut() {
    let folder = counter();
    let mut live = folder.start("--record night.cues --trace live.jsonl --set word=a");
    for count in 1..=3 {
        live.send("/add 1000");
        live.wait_until("root/count", &format!("{count}000"));
    }
    live.process.child.kill().unwrap();
    live.process.exit_status();
    let (recording, trace) = (folder.read("night.cues"), folder.read("live.jsonl"));
    let last = recording.rfind("/add 1000").unwrap();
    for (length, additions) in [(recording.len(), 3), (last + "/add 10".len(), 2), (last - 4, 2)] {
        folder.write("night.cues", &recording[..length]);
        let replayed = folder.run("simulate --cues night.cues").succeeds();
        assert!(replayed.starts_with(&trace) || trace.starts_with(&replayed));
        assert_eq!(replayed.matches("i64").count(), additions);
    }
}

#[test]
fn a_recording_overwrites_nothing_and_a_replay_stores_nothing() {
    let folder = counter();
    let live = folder.start("--record night.cues --set word=a");
    live.send("/add 1");
    live.wait_until("root/count", "1");
    live.stop();
    folder
        .run("run scene.xml --headless --listen 0 --set word=a --record night.cues")
        .fails_saying(1, "overwrites nothing");
    std::fs::remove_dir_all(folder.path("scene.store")).unwrap();
    let replay = crate::support::Live::start(folder.command("run --cues night.cues --headless --listen 0"));
    replay.process.wait_until_it_prints("i64", 1);
    replay.stop();
    assert!(!folder.path("scene.store").exists());
}

#[test]
fn a_stored_trace_guards_a_run() {
    let folder = Folder::with(&[
        ("s.xml", r#"<on key="k">me.state = "a"; print(1);</on>"#),
        ("s.cues", "trace s.jsonl console\n1 key k"),
    ]);
    folder.run("test").fails_saying(1, "--update");
    folder.run("test --update").succeeds();
    assert_eq!(folder.read("s.jsonl"), "{\"frame\":1,\"kind\":\"console\",\"node\":\"root\",\"value\":\"1\"}\n");
    folder.run("test").succeeds();
    folder.write("s.xml", r#"<on key="k">print(2);</on>"#);
    folder.run("test").fails_saying(1, &format!("differs from `.{}s.jsonl` at line 1", std::path::MAIN_SEPARATOR));
}

#[test]
fn persisted_variables_come_back_whole_after_a_kill_at_any_moment() {
    let scene = r#"<scene><scalar id="n" type="int" persist="true"/><table id="copies" type="int" size="20000" persist="true"/><scalar id="word" type="string" persist="true"/>
      <initializationScript><command><action><write_console value="back {$n} {$copies[1]} {$copies[20000]} {$word}."/></action></command></initializationScript>
      <on every="frame">me.n += 1; me.copies = me.n; me.word = `w${me.n}`;</on></scene>"#;
    let folder = Folder::with(&[("scene.xml", scene)]);
    let (mut random, mut saved) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..8 {
        let mut live = folder.start("--store kept");
        let back = live.process.wait_until_it_prints("back ", 1);
        let number: u64 = back.split(' ').next().unwrap().parse().unwrap();
        assert!(round == 0 || number >= saved && back == format!("{number} {number} {number} w{number}."), "{back}");
        let stored = || {
            serde_json::from_str::<serde_json::Value>(&folder.read("kept/variables.json")).ok()?["nodes"]["root"]["n"]
                .as_u64()
        };
        saved = wait_for("a save", || stored().filter(|stored| *stored > number));
        // Every other kill lands while the next save is being written.
        let extra = random.u64(1..20);
        wait_for("the moment", || {
            (if round % 2 == 0 {
                folder.path("kept/variables.draft").exists() || stored() > Some(saved + 60)
            } else {
                live.ask("root/n").parse::<u64>().unwrap() > saved + extra
            })
            .then_some(())
        });
        live.process.child.kill().unwrap();
        live.process.exit_status();
    }
}

#[test]
fn a_store_loses_nothing_that_it_cannot_use() {
    let folder = counter();
    let run = || folder.run("run scene.xml --headless --listen 0 --frames 1 --store kept --set word=a");
    folder.write("kept/variables.json", r#"{"version": 1, "nodes": {"gone": {"v": [1, 2.5]}}}"#);
    run().succeeds();
    assert!(folder.read("kept/variables.json").contains("2.5"));
    folder.write("kept/variables.json", r#"{"version": 2, "else": 1}"#);
    run().fails_saying(1, "newer");
    folder.write("kept/variables.json", "{\"vers");
    run().fails_saying(0, "damaged");
    assert_eq!(folder.read("kept/variables.damaged-1.json"), "{\"vers");
}

#[test]
fn a_store_that_is_damaged_between_runs_or_during_one_keeps_its_values() {
    let scene = r#"<scene><scalar id="old" persist="true"/><scalar id="new" persist="true"/></scene>"#;
    let folder = Folder::with(&[("scene.xml", scene)]);
    let set_and_stop = |live: crate::support::Live, name| {
        live.send(format!("/node/root/{name} 7"));
        live.wait_until(&format!("root/{name}"), "7");
        live.stop();
    };
    set_and_stop(folder.start(""), "old");
    let live = folder.start("");
    assert_eq!(live.ask("root/old"), "7");
    folder.write("scene.store/variables.json", "{\"vers");
    set_and_stop(live, "new");
    folder.write("scene.store/variables.json", "");
    folder.write("scene.store/variables.draft", "{");
    for _ in 0..2 {
        let live = folder.start("");
        assert_eq!([live.ask("root/old"), live.ask("root/new")], ["7", "7"]);
    }
}

#[test]
fn a_stored_value_stays_with_its_copy_and_through_an_edit_that_it_does_not_fit() {
    let scene = |copies: &str, size| {
        format!(
            r#"<template id="t"><node id="kid"><table id="v" size="{size}" persist="true"/></node></template>{copies}"#
        )
    };
    let (one, zero) = (r##"<use href="#t" id="one"/>"##, r##"<use href="#t" id="zero"/>"##);
    let folder = Folder::with(&[("scene.xml", &scene(one, 2))]);
    let live = folder.start("");
    live.send("/node/kid/v 1 2");
    live.wait_until("kid/v", "1 2");
    live.stop();
    folder.write("scene.xml", scene(one, 3));
    folder.run("run scene.xml --headless --listen 0 --frames 1").fails_saying(0, "no longer fits");
    folder.write("c.cues", "1 receive /node/kid/v 9");
    folder.run("run scene.xml --headless --listen 0 --frames 2 --cues c.cues").succeeds();
    folder.write("scene.xml", scene(&format!("{zero}{one}"), 2));
    let live = folder.start("");
    assert_eq!([live.ask("zero/kid/v"), live.ask("one/kid/v")], ["0 0", "1 2"]);
}

#[test]
fn two_runs_can_share_a_store() {
    let scene = |id| format!(r#"<node id="{id}"><scalar id="v" persist="true"/></node>"#);
    let folder = Folder::with(&[("a.xml", &scene("a")), ("b.xml", &scene("b"))]);
    let start =
        |id| crate::support::Live::start(folder.command(&format!("run {id}.xml --headless --listen 0 --store both")));
    for (id, live) in ["a", "b"].map(|id| (id, start(id))) {
        live.send(format!("/node/{id}/v 5"));
        live.wait_until(&format!("{id}/v"), "5");
        live.stop();
    }
    assert_eq!([start("a").ask("a/v"), start("b").ask("b/v")], ["5", "5"]);
}
