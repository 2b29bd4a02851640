//! Full disks, closed pipes and lost terminals. A limit on the size of files stands in for the disk.
#![cfg(target_os = "linux")]

use std::process::Command;

use test_tools::test_needs;

use crate::support::{Folder, Live, Output, Process, wait_for};

const RUN: &str = "run scene.xml --headless --listen 127.0.0.1:0 --size 16x16";
const BUSY: &str = r#"<scene><log id="rows"/><scalar id="n" type="int" persist="true"/>
  <on every="frame">me.n += 1; print(me.n); log("rows", 1234, 5678); act("write_log_file", #{ value: "line" });</on>
  <on message="shoot">act("screenshot", #{ value: "shot" });</on></scene>"#;

/// Our command, started through a wrapper such as `prlimit` that replaces itself with it.
fn under(wrapper: &[&str], folder: &Folder, arguments: &str) -> Command {
    let (ours, mut command) = (folder.command(arguments), Command::new(wrapper[0]));
    command.current_dir(folder.path("")).args(&wrapper[1..]).arg(ours.get_program()).args(ours.get_args());
    command
}

fn limit_files(process: &Process, bytes: &str) {
    let arguments = [format!("--pid={}", process.child.id()), format!("--fsize={bytes}:")];
    Output::of(Command::new("prlimit").args(arguments)).succeeds();
}

fn run_on_for(live: &Live, frames: u32) {
    let count = || live.ask("root/n").parse::<u32>().unwrap();
    let first = count();
    wait_for("more frames", || (count() > first + frames).then_some(()));
}

#[test_needs(egl, prlimit)]
fn a_show_starts_on_a_full_disk_says_so_once_for_each_file_and_writes_again_when_it_can() {
    let folder = Folder::with(&[("scene.xml", BUSY)]);
    let live = Live::start(under(&["prlimit", "--fsize=0:"], &folder, &format!("{RUN} --record r.cues --trace t")));
    for _ in 0..3 {
        live.send("shoot");
        run_on_for(&live, 30);
    }
    for file in ["`r.cues`", "`t`", "rows.csv`", "log.txt`", "variables.json`", ".png`"] {
        live.process.wait_until_it_prints(file, 1);
        assert_eq!(live.process.printed().matches(file).count(), 1, "{file}");
    }
    wait_for("no stubs", || {
        (!folder.path("r.cues").exists() && !folder.path("output/shot.png").exists()).then_some(())
    });
    limit_files(&live.process, "unlimited");
    live.send("shoot");
    run_on_for(&live, 1);
    live.stop();
    assert!(folder.read("output/rows.csv").starts_with("1234,5678\n") && folder.path("output/shot.png").exists());
    assert!(folder.read("scene.store/variables.json").contains("\"n\""));
}

#[test_needs(prlimit)]
fn a_disk_that_fills_leaves_whole_rows_the_last_save_and_a_recording_that_plays() {
    let folder = Folder::with(&[("scene.xml", BUSY)]);
    let live = folder.start("--record r.cues");
    wait_for("a save", || folder.path("scene.store/variables.json").exists().then_some(()));
    limit_files(&live.process, "25");
    for file in ["r.cues`", "variables.json`", "rows.csv`"] {
        live.process.wait_until_it_prints(file, 1);
    }
    std::fs::remove_file(folder.path("output/rows.csv")).unwrap();
    live.process.wait_until_it_prints("rows.csv`", 2);
    live.stop();
    assert_eq!(folder.read("output/rows.csv"), "1234,5678\n1234,5678\n");
    let saved: serde_json::Value = serde_json::from_str(&folder.read("scene.store/variables.json")).unwrap();
    assert!(saved["nodes"]["root"]["n"].is_u64());
    folder.run("simulate --cues r.cues").succeeds();
}

#[test]
fn a_closed_pipe_gives_one_warning_and_the_show_runs_to_its_end() {
    let closed = || std::io::pipe().unwrap().1;
    for (trace, closes_stderr) in [("", false), ("--trace -", false), ("", true), ("--trace -", true)] {
        let folder = Folder::with(&[("scene.xml", BUSY)]);
        let mut command = folder.command(&format!("{RUN} --frames 20 {trace}"));
        command.stdout(closed());
        if closes_stderr {
            command.stderr(closed());
        }
        let output = Output::of(&mut command);
        let warnings = output.stderr.matches("cannot write `standard output`: broken pipe").count();
        assert_eq!((output.status, warnings), (Some(0), usize::from(!closes_stderr)), "{}", output.stderr);
        assert_eq!(folder.read("output/rows.csv").lines().count(), 20);
    }
}

#[test_needs(prlimit)]
fn a_hub_on_a_full_disk_says_so_once_and_loses_no_step() {
    let scene = r#"<scene><stream name="s"/><scalar id="k" type="int"/><on osc="/step">me.send("inc_k");</on>
      <on message="k_changed">me.k = event.args[0];</on></scene>"#;
    let folder = Folder::with(&[("scene.xml", scene)]);
    let hub = Process::start(&mut folder.command("serve --listen 127.0.0.1:0"));
    let live = folder.start(&format!("--hub tcp://{}", hub.wait_until_it_prints("listening on ", 1)));
    live.send("/step");
    live.wait_until("root/k", "1");
    limit_files(&hub, "0");
    live.send("/step; /step");
    hub.wait_until_it_prints("cannot write", 1);
    assert_eq!(live.ask("root/k"), "1");
    limit_files(&hub, "unlimited");
    live.wait_until("root/k", "3");
    assert_eq!(hub.printed().matches("cannot write").count(), 1);
}

#[test]
fn a_hang_up_ends_a_show_cleanly_unless_it_runs_under_nohup() {
    let folder = Folder::with(&[("scene.xml", BUSY)]);
    let live = Live::start(under(&["nohup"], &folder, RUN));
    live.process.signal("HUP");
    run_on_for(&live, 30);
    live.stop();
    let mut live = Live::start(under(&["env", "--default-signal=HUP"], &folder, RUN));
    live.process.signal("HUP");
    assert_eq!(live.process.exit_status(), Some(0));
}
