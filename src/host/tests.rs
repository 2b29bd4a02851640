//! What only a test from the inside can cause, or can time exactly: a panic, and moves through the past.

use std::path::Path;

use tempfile::TempDir;

use super::*;
use crate::cues::trace;
use crate::playback::history::History;
use crate::playback::{LoadPlan, Overrides};
use crate::value::Value;
use crate::world::NodeId;

/// A run of `scene.xml` that writes its recording, trace, output and store beside that.
fn start(scene: &str) -> (TempDir, LiveRun) {
    static NEVER: AtomicBool = AtomicBool::new(false);
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("scene.xml"), scene).unwrap();
    let plan = LoadPlan::new(Overrides { files: vec![path("scene.xml")], ..Overrides::default() }, None);
    let mut playback = plan.and_then(Playback::open).unwrap();
    playback.keep_history(History::USUAL_BUDGET);
    let listen = Some(([127, 0, 0, 1], 0).into());
    let options = Options {
        audio_device: None,
        udp: UdpOptions { listen, allowed: Vec::new(), accepts_actions: false, reply_port: None },
        hub: None,
        role: None,
        is_interrupted: &NEVER,
        watches: false,
        last_frame: None,
        record: Some(path("take.cues")),
        trace: Some(path("trace")),
        output: path("output"),
        store: path("store"),
    };
    let run = LiveRun::open(playback, options).unwrap();
    (folder, run)
}

fn read(folder: &TempDir, name: &str) -> String {
    std::fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn a_panic_still_saves_the_store_and_closes_the_recording() {
    let scene = "<scene><scalar id='n' type='int' persist='true'/><on every='frame'>me.n += 1;</on></scene>";
    let (folder, mut run) = start(scene);
    let until_it_panics = |run: &mut LiveRun| loop {
        run.advance(None, |run| assert!(run.playback.frames_run <= 5, "this panic is meant"));
    };
    assert!(catch_unwind(AssertUnwindSafe(|| rescuing::<_, ()>(&mut run, |run| run, until_it_panics))).is_err());
    assert!(read(&folder, "store/variables.json").contains("\"n\": 5"));
    assert!(read(&folder, "take.cues").ends_with("\n5 wait\n"));
}

/// Each press of `k` adds `step`, and tells the whole world.
fn counter(step: u32, peer: &std::net::UdpSocket) -> String {
    format!(
        r#"<scene><scalar id="n" type="int" persist="true"/><log id="rows"/><host id="out" address="{}"/>
          <on key="k">me.n += {step}; log("rows", me.n); udp("out", "n", me.n);</on></scene>"#,
        peer.local_addr().unwrap()
    )
}

/// It has run up to frame 99, with a press in frames 10, 40 and 70, and is paused.
fn after_three_presses() -> (TempDir, LiveRun, std::net::UdpSocket) {
    let peer = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let (folder, mut run) = start(&counter(1, &peer));
    run.pacer.is_paused = true;
    for frames in [10, 30, 30, 30] {
        run.pacer.single_steps = frames;
        run.advance(None, |_| {});
        run.pending.inputs.extend((run.playback.frames_run < 100).then(|| Input::Key("k".into())));
    }
    (folder, run, peer)
}

fn go_to(run: &mut LiveRun, frame: u64) {
    (run.timeline.wanted, run.pacer.is_paused) = (Some(frame), true);
    while run.timeline.wanted.is_some() {
        run.advance(None, |_| {});
    }
}

fn shown(run: &LiveRun) -> (u64, i64) {
    let state = run.playback.world.state();
    (state.frame(), state.inspected_value(NodeId::ROOT, "n").unwrap().as_int().unwrap())
}

fn play(path: &Path) -> (Playback, String) {
    let (mut playback, mut traced) =
        (LoadPlan::new(Overrides::default(), Some(path)).and_then(Playback::open).unwrap(), Vec::new());
    let note = |it: &mut Playback| trace::write_all(it.world.state().frame(), &it.effects, &mut traced);
    playback.play_through(None, &mut FrameStats::default(), note).unwrap();
    (playback, String::from_utf8(traced).unwrap())
}

/// Ends the run, and asserts that its recording gives its trace.
fn finish(folder: &TempDir, mut run: LiveRun) -> u64 {
    run.finish(|_| {});
    assert_eq!(play(&folder.path().join("take.cues")).1, read(folder, "trace"));
    run.udp.traffic.sent
}

#[test]
fn scrubbing_sends_logs_and_persists_nothing() {
    let (folder, mut run, _peer) = after_three_presses();
    for (frame, count) in [(5, 0), (80, 3), (39, 1), (40, 2)] {
        run.pending.inputs.push(Input::Key("k".into()));
        go_to(&mut run, frame);
        assert_eq!(shown(&run), (frame, count));
    }
    assert_eq!(finish(&folder, run), 3);
    assert_eq!(read(&folder, "output/rows.csv"), "1\n2\n3\n");
    assert!(
        read(&folder, "store/variables.json").contains("\"n\": 3") && !read(&folder, "take.cues").contains("rewind")
    );
}

#[test]
fn a_save_in_the_past_plays_the_recorded_inputs_on_through_the_new_scene() {
    let (folder, mut run, peer) = after_three_presses();
    let save = |run: &mut LiveRun, scene: &str| {
        std::fs::write(folder.path().join("scene.xml"), scene).unwrap();
        run.reload_if_unwatched();
        run.advance(None, |_| {});
    };
    go_to(&mut run, 20);
    save(&mut run, "<scene><oops></scene>");
    assert!(shown(&run) == (20, 1) && run.pacer.is_paused && !run.activity.load_errors.is_empty());
    save(&mut run, &counter(10, &peer));
    assert!(!run.pacer.is_paused);
    go_to(&mut run, 50);
    assert_eq!(shown(&run), (50, 11));
    // The frames after 50 still wait, and a second save must not lose them.
    go_to(&mut run, 30);
    save(&mut run, &counter(100, &peer));
    go_to(&mut run, 1000);
    assert_eq!(shown(&run), (99, 201));
    assert_eq!(finish(&folder, run), 3);
    assert_eq!(read(&folder, "output/rows.csv"), "1\n2\n3\n");
}

#[test]
fn going_on_from_the_past_drops_what_came_later_and_keeps_the_latest_files() {
    let (folder, mut run, peer) = after_three_presses();
    std::fs::write(folder.path().join("scene.xml"), counter(10, &peer)).unwrap();
    run.reload_if_unwatched();
    run.advance(None, |_| {});
    go_to(&mut run, 20);
    run.go_on_from_here();
    (run.pacer.is_paused, run.pacer.single_steps) = (true, 60);
    run.pending.inputs.push(Input::Key("k".into()));
    run.advance(None, |_| {});
    assert_eq!((shown(&run), run.reachable_frames()), ((80, 11), Ok(0..=80)));
    assert_eq!(finish(&folder, run), 4);
    assert!(read(&folder, "store/variables.json").contains("\"n\": 11"));
}

#[test]
fn a_run_that_is_saved_as_a_test_passes_even_if_the_scene_has_changed() {
    let (folder, mut run, peer) = after_three_presses();
    go_to(&mut run, 45);
    let save =
        || test_writer::save(&run.playback, vec![("root".into(), "n".into(), Value::Int(2))]).unwrap().join().unwrap();
    assert!(save().unwrap().ends_with("scene-test-1.cues."));
    assert!(read(&folder, "scene-test-1.cues").ends_with("40 key k\n45 expect root:n == 2\n"));
    assert!(!play(&folder.path().join("scene-test-1.cues")).0.has_failed);
    std::fs::write(folder.path().join("scene.xml"), counter(10, &peer)).unwrap();
    assert!(save().unwrap().ends_with("gives `root:n` = `20`."));
    assert!(play(&folder.path().join("scene-test-1.cues")).0.has_failed);
    assert!(!play(&folder.path().join("scene-test-2.cues")).0.has_failed);
    std::fs::write(folder.path().join("scene.xml"), "<scene>").unwrap();
    assert!(save().is_err() && !folder.path().join("scene-test-3.cues").exists());
}
