//! The past can be had again exactly, within the budget.

use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::cues::trace::dump;
use crate::playback::{FrameInput, LoadPlan, Overrides, Playback};
use crate::scene::Loaded;
use crate::value::Value;
use crate::world::tests::{any_input, show, trace_of};
use crate::world::{NodeId, Writer};

fn open(xml: &str, budget: u64) -> Playback {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("scene.xml"), xml).unwrap();
    let overrides = Overrides { files: vec![folder.path().join("scene.xml")], ..Overrides::default() };
    let mut playback = LoadPlan::new(overrides, None).and_then(Playback::open).unwrap();
    playback.keep_history(budget);
    playback
}

fn step(playback: &mut Playback, inputs: Vec<Input>) {
    playback.step(FrameInput { inputs, ..FrameInput::default() }, |_| {});
}

/// The in-process hub and the listener to a sound are outside the world, and must go back with it.
fn beyond_the_world() -> String {
    let sound = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/interaction/bell.ogg");
    format!(
        r#"<node id="game"><stream name="game"/><on every="0.11">me.send("inc_score");</on></node>
        <sound id="bell" href="{}" loop="true" begin="0.2"/>
        <audio_input id="ear" sound="bell"><on change="level">print(me.level);</on></audio_input></scene>"#,
        sound.display()
    )
}

const FRAMES: usize = 120;

proptest! {
    #![proptest_config(crate::seeded(10))]

    #[test]
    fn rewinding_to_any_frame_and_playing_the_same_inputs_gives_the_first_runs_trace(
        frames in prop::collection::vec((prop::collection::vec(any_input(), 0..2), prop::option::weighted(0.02, 0..3_usize)), FRAMES),
        looks in prop::collection::vec(0..FRAMES, 3),
        rewinds in prop::collection::vec(prop_oneof![0..FRAMES, Just(0), 48..52_usize], 2),
    ) {
        let version = |number| show(number).replace("</scene>", &beyond_the_world());
        let mut playback = open(&version(0), History::USUAL_BUDGET);
        let play_from = |playback: &mut Playback, first: usize| Vec::from_iter(frames[first..].iter().map(|(inputs, reload)| {
            let loaded = |number| Loaded { scene: Some(loaded_scene(&version(number))), diagnostics: Vec::new(), files: Default::default() };
            playback.step(FrameInput { inputs: inputs.clone(), reload: reload.map(loaded), ..FrameInput::default() }, |_| {});
            (trace_of(&playback.world, &playback.effects), dump(&playback.world.state()))
        }));
        let first_run = play_from(&mut playback, 0);
        for sign_of_life in ["score_changed 9", "collision_start", r#""console","node":"ear""#] {
            prop_assert!(first_run.iter().any(|(trace, _)| trace.contains(sign_of_life)), "{}", sign_of_life);
        }
        for frame in looks {
            playback.seek(frame as u64);
            prop_assert_eq!(&dump(&playback.world.state()), &first_run[frame].1, "a look at frame {}", frame);
        }
        for frame in rewinds {
            playback.step(FrameInput { rewind: Some(frame as u64), ..FrameInput::default() }, |_| {});
            prop_assert!(play_from(&mut playback, frame + 1) == first_run[frame + 1..], "after frame {}", frame);
        }
    }
}

fn loaded_scene(xml: &str) -> Arc<Scene> {
    open(xml, 0).world.state().scene().clone()
}

#[test]
fn a_long_run_stays_within_its_budget_and_lets_its_oldest_past_go() {
    const BUDGET: u64 = 200_000;
    let mut playback = open(r#"<scene><scalar id="n"/><repeat id="i" end="20"><node/></repeat></scene>"#, BUDGET);
    for frame in 0..5000 {
        step(&mut playback, vec![Input::Set { node: "root".into(), name: "n".into(), value: Value::Int(frame) }]);
    }
    let history = playback.history().unwrap();
    let earliest = history.earliest();
    assert!(history.costs.most_bytes <= BUDGET && (1..4900).contains(&earliest), "{earliest}");
    for (wanted, reached) in [(4990, 4990), (0, earliest), (earliest + 77, earliest + 77)] {
        playback.seek(wanted);
        assert_eq!(playback.world.state().inspected_value(NodeId::ROOT, "n"), Some(Value::Number(reached as f64)));
    }
}

#[test]
fn a_search_finds_the_line_that_last_changed_a_value() {
    let xml = r#"<scene><rhai>fn paint(it) {
          it.color = "red";
        }</rhai>
        <node id="a"><box/><scalar id="n"/><scalar id="m"/><scalar id="same"/><scalar id="told"/>
          <on at="0.5">me.n = 1;
            me.n += 1;
            me.same = 0;</on>
          <on at="1">paint(me);
            me.position.y = 4;</on>
          <script><command><trigger type="absolute_time" begin="2"/>
            <action><set_node_scalar_value id="m" value="3"/></action></command></script>
          <animate attribute="opacity" to="0.5" dur="0.25"/></node></scene>"#;
    let mut playback = open(xml, History::USUAL_BUDGET);
    let told = || vec![Input::Set { node: "a".into(), name: "told".into(), value: Value::Int(1) }];
    (0..200).for_each(|frame| step(&mut playback, if frame == 70 { told() } else { Vec::new() }));
    let (history, node) = (playback.history().unwrap(), playback.world.state().find("a", NodeId::ROOT).unwrap());
    let found = |name: &str, frame| {
        let mut search = Search::new(history, node, name.into(), frame);
        search.go_on(history, Instant::now() + Duration::from_secs(60));
        match search.finding {
            Finding::Change(frame, Writer::Script(place)) => format!("{frame}: line {}", place.line()),
            Finding::Change(frame, writer) => format!("{frame}: {writer:?}"),
            Finding::UnchangedSince(frame) => format!("since {frame}"),
            Finding::Pending => "pending".into(),
        }
    };
    let expected = [
        ("n", "30: line 6"),
        ("color", "60: line 2"),
        ("position", "60: line 9"),
        ("m", "120: line 11"),
        ("opacity", "15: Stage(Animation)"),
        ("told", "70: Stage(Inputs)"),
        ("same", "since 0"),
    ];
    assert_eq!(expected.map(|(name, _)| (name, found(name, 199))), expected.map(|(name, it)| (name, it.into())));
    assert_eq!(found("m", 119), "since 0");
}
