//! A world that is cloned, or passed through bytes, goes on exactly as the original does.

use std::path::{Path, PathBuf};

use glam::{DVec3, Vec2};
use proptest::prelude::*;

use super::{scene, step, step_with};
use crate::cues::trace;
use crate::playback::{LoadPlan, Overrides, Playback};
use crate::value::{Button, Input, Message, Value};
use crate::world::{Effect, StepInput, World};

fn through_bytes(world: &World) -> World {
    World::from_bytes(&world.to_bytes().unwrap()).unwrap()
}

pub fn trace_of(world: &World, effects: &[Effect]) -> String {
    let mut text = Vec::new();
    trace::write_all(world.state().frame(), effects, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// A scene in which every kind of state moves. Each `version` edits some of it, and the third drops a template.
pub fn show(version: usize) -> String {
    let (size, period) = ([1.0, 1.0, 0.8][version], [0.1, 0.15, 0.1][version]);
    let template = r#"<template id="ball" physical="true" bounce="0.5"><sphere radius="0.3"/>
        <on message="land_collision_start">after(0.2, "fade");</on><on message="fade">me.remove();</on></template>"#;
    let template = if version == 2 { "" } else { template };
    format!(
        r#"<scene><viewpoint position="0 3 12" look_at="0 1 0"/><ground/>{template}
        <rhai>let count = 0; let next = || {{ count += 1; count }}; let twice = || next.call() * 2;
          const KEPT = #{{ at: vec3(1, 2, 3), list: [1, 2.5, "x", 'c', 0..3], root: me, tint: me.color }};</rhai>
        <on every="{period}">print(`${{next.call()}} ${{twice.call()}} ${{KEPT}} ${{rand(0, 1)}}`);</on>
        <on osc="/drop">create("ball", #{{ position: event.args }});</on>
        <on osc="/slip">node["nobody"].x = 1;</on>
        <repeat id="i" end="4"><node id="crate{{#i}}" physical="true" position="({{#i}} * 0.2) ({{#i}} * 1.1 - 0.5) 0">
          <box size="{size}"/><on message="collision_start">udp("out", "/hit", event.speed);</on></node></repeat>
        <host id="out" address="9001"/>
        <node id="bob" physical="true" position="-3 3 0"><cone radius="0.4"/><joint type="ball" anchor="-2 4 0"/></node>
        <node id="top" physical="true" position="1.5 0.6 2" rotation="170 0 0"><cone radius="0.4"/></node>
        <node id="buoy" physical="true" mass="20" position="3.4 1.7 0.4" scale="0.3"><cone/><cylinder radius="0.2"/></node>
        <node id="tank" position="3 1 0"><fluid kind="water" resolution="6"/></node>
        <node id="float" physical="true" mass="20" position="3 1.6 0"><box size="0.5"/></node>
        <node id="smoke" position="-3 1 0"><fluid kind="fire" resolution="6"/><emitter position="0 -0.5 0" radius="0.4"/></node>
        <node id="flag" position="0 5 0"><graph><particle index="1" updatable="false"/><particle index="2" x="1"/>
          <edge ini="1" end="2"/></graph></node>
        <node id="blade" position="-1 0.5 0"><box size="0.6"/><clip id="cut"/><touchSensor radius="1"/>
          <animate attribute="x" to="2" dur="0.5" repeat="forever"/><animate attribute="cut.offset" to="0.2" dur="0.3"/>
          <sound source="1" begin="0.1" end="0.4"/><on change="hovered">print(me.volume);</on></node>
        <node id="label"><text value="{{$n}}"/><scalar id="n"><interpolator><schedule dur="0.1" repeatCount="forever" mode="linear-random"/>
          <scalar value="0"/><scalar value="9"/></interpolator></scalar>
          <script><command><trigger type="keystroke" value="k"/><action delay="0.2"><write_console value="{{$n}}"/></action></command></script>
        </node></scene>"#
    )
}

pub fn any_input() -> impl Strategy<Value = Input> {
    let point = prop::array::uniform3(0.5..3.0).prop_map(|point| Value::Vector(DVec3::from(point)));
    let receive = |name: &str, value| Input::Receive { message: Message::new(name, [value]), sender: None };
    let names = prop::sample::select(&["/drop", "/drop", "/slip", "/sensor/hand", "/node/crate1/velocity", "/unknown"]);
    prop_oneof![
        3 => (names, point).prop_map(move |(name, point)| receive(name, point)),
        1 => (500.0_f32..800.0, 250.0_f32..450.0).prop_map(|(x, y)| Input::Move(Vec2::new(x, y))),
        1 => prop::sample::select(&["crate2", "blade", "bob"]).prop_map(|node| Input::AimAtNode(node.into())),
        2 => prop::sample::select(vec![Input::Press(Button::Right), Input::Release(Button::Right), Input::Key("k".into())]),
    ]
}

const FRAMES: usize = 50;

proptest! {
    #![proptest_config(crate::seeded(16))]

    #[test]
    fn a_copy_made_at_any_frame_gives_the_same_trace(
        frames in prop::collection::vec((prop::collection::vec(any_input(), 0..3), prop::option::weighted(0.06, 0..3_usize)), FRAMES),
        copied_after in prop_oneof![1 => 0..3_usize, 3 => 0..FRAMES - 10],
    ) {
        let (mut world, mut copies, mut whole_trace) = (World::new(scene(&show(0))), Vec::new(), String::new());
        for (frame, (inputs, version)) in frames.iter().enumerate() {
            if frame == copied_after {
                copies = vec![world.clone(), through_bytes(&world), through_bytes(&world.clone())];
            }
            let reloaded = version.map(|version| scene(&show(version)));
            let run = |world: &mut World| {
                let effects = step_with(world, StepInput { reloaded: reloaded.clone(), inputs, ..StepInput::default() });
                (trace_of(world, &effects), trace::dump(&world.state()))
            };
            let original = run(&mut world);
            for (index, copy) in copies.iter_mut().enumerate() {
                prop_assert_eq!(&run(copy), &original, "copy {} in frame {}", index, frame);
            }
            whole_trace += &original.0;
        }
        for sign_of_life in ["collision_start", "\"console\"", "\"sound\"", "sensor-touchSensor-in"] {
            prop_assert!(whole_trace.contains(sign_of_life), "{}", sign_of_life);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    /// A reload is meant to start each `<rhai>` afresh and to repeat warnings, so those are left out.
    #[test]
    fn a_reload_of_the_same_content_changes_no_trace(
        frames in prop::collection::vec((prop::collection::vec(any_input(), 0..3), prop::bool::weighted(0.1)), FRAMES),
    ) {
        let show = show(0).replace("${next.call()} ${twice.call()} ${KEPT} ", "").replace("</scene>", MORE_BODIES);
        let [mut plain, mut reloading] = [(); 2].map(|()| World::new(scene(&show)));
        for (frame, (inputs, reloads)) in frames.iter().enumerate() {
            let reloaded = (*reloads && frame > 0).then(|| scene(&show.replace("<ground/>", "<ground/><!-- saved -->")));
            let [plain, reloading] = [(&mut plain, None), (&mut reloading, reloaded)].map(|(world, reloaded)| {
                let mut effects = step_with(world, StepInput { reloaded, inputs, ..StepInput::default() });
                effects.retain(|effect| !matches!(effect, Effect::Warning(_)));
                (trace_of(world, &effects), trace::dump(&world.state()))
            });
            prop_assert_eq!(reloading, plain, "in frame {}", frame);
        }
    }
}

/// Bodies whose meshes are made anew at each load.
const MORE_BODIES: &str = r#"<node id="rod" physical="true" position="-1 1 3" rotation="20 35 0"><capsule radius="0.2" height="1"/></node>
    <node id="pair" physical="true" position="-1.2 2 3" scale="1 1.5 1"><node position="0.3 0 0"><capsule radius="0.1" height="0.5"/></node>
      <node><box size="0.3"/></node></node><node id="ring" position="-1 0.1 3" rotation="90 0 0"><torus/></node>
    <scalar id="gap" value="0.07"/><on every="({$gap} * rand(1, 2))">me.gap += 0.01;</on></scene>"#;

fn cue_files(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| cue_files(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "cues").then_some(path)),
    }
}

#[test]
fn every_case_runs_the_same_when_its_world_is_swapped_for_copies() {
    const LAST_FRAME: u64 = 90;
    let cases = cue_files(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases"));
    assert!(cases.len() > 20);
    // The random test has fluids, at a size that is quicker to step.
    for case in cases.iter().filter(|case| !case.parent().unwrap().ends_with("fluids")) {
        let [mut original, mut swapped] =
            [(); 2].map(|()| LoadPlan::new(Overrides::default(), Some(case)).and_then(Playback::open).ok().unwrap());
        let mut random = fastrand::Rng::with_seed(1);
        for frame in 0..=original.last_frame(None).min(LAST_FRAME) {
            match random.u8(..8) {
                0 => swapped.world = through_bytes(&swapped.world),
                1 => swapped.world = swapped.world.clone(),
                _ => {}
            }
            let [original, swapped] = [&mut original, &mut swapped].map(|playback| {
                let input = playback.take_cued();
                playback.step(input, |_| {});
                (trace_of(&playback.world, &playback.effects), trace::dump(&playback.world.state()))
            });
            assert_eq!(swapped, original, "{case:?} in frame {frame}");
        }
    }
}

#[test]
fn a_snapshot_holds_what_copies_share_only_once() {
    let bytes = |copies| {
        let xml = format!(r#"<scene><repeat id="i" end="{copies}"><node><torus/></node></repeat></scene>"#);
        World::new(scene(&xml)).to_bytes().unwrap().len()
    };
    assert!(bytes(1) > 20_000 && bytes(101) - bytes(1) < 100 * 500, "{} and {}", bytes(1), bytes(101));
}

#[test]
fn a_value_of_rhais_that_has_no_bytes_is_cloned_but_refused_as_bytes() {
    let mut world = World::new(scene(
        r#"<scene><rhai>const EVEN = range(0, 6, 2);</rhai><on key="a">for n in EVEN { print(n); }</on></scene>"#,
    ));
    step(&mut world, &[]);
    assert_eq!(step(&mut world.clone(), &[Input::Key("a".into())]).len(), 3);
    assert!(world.to_bytes().is_err());
}
