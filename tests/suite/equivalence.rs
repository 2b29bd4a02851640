//! A short form and its VC form give the same trace.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{CAMERA, Folder};

/// The same thing written for Rhai and for VC.
type Pair = (String, String);

fn occasion() -> impl Strategy<Value = Pair> {
    let pair = |short: String, vc: String| (short, vc);
    let occasion = prop_oneof![
        "[ab]".prop_map(move |key| pair(format!("key='{key}'"), format!("type='keystroke' value='{key}'"))),
        "ping|sensor-mouse-(in|catch)|pi\\*"
            .prop_map(move |name| pair(format!("message='{name}'"), format!("type='message_event' value='{name}'"))),
        (0.0..0.6).prop_map(move |time: f64| pair(
            format!("at='{time:.3}'"),
            format!("type='absolute_time' begin='{time:.3}'")
        )),
        (0.01..0.3).prop_map(move |gap: f64| pair(
            format!("every='{gap:.3}'"),
            format!("type='cyclic_time' begin='{gap:.3}' period='{gap:.3}'")
        )),
    ];
    (occasion, "( state='(up|down|\\*)')?")
        .prop_map(|((short, vc), state)| (short + state.as_str(), vc + state.as_str()))
}

fn action() -> impl Strategy<Value = Pair> {
    let pair = |short: &str, vc: &str| (short.to_owned(), vc.to_owned());
    prop_oneof![
        "up|down".prop_map(move |state| pair(
            &format!("me.state = \"{state}\";"),
            &format!("<set_internal_state value='{state}'/>")
        )),
        ("[-+*]", -2.0..2.0).prop_map(move |(sign, by): (String, f64)| {
            pair(
                &format!("node[\"root\"].level {sign}= {by:.2};"),
                &format!(
                    "<set_node_scalar_value id='level' operator='{sign}=' value='{by:.2}'/><target value='#root'/>"
                ),
            )
        }),
        Just(pair("me.x += 0.25;", "<set_node_attribute_value operator='+=' position='0.25 0 0'/>")),
        Just(pair(
            "node[\"sink\"].send(\"pong\", me.x, now);",
            "<send_message value='pong ({$x}) (now)'/><target type='single_node' value='#sink'/>"
        )),
        Just(pair(
            "udp(\"h\", \"/level\", node[\"root\"].level / 3);",
            "<send_message_udp value='/level ({$root:level} / 3)'/>"
        )),
        Just(pair(
            "print(`${me.state} ${cos(frame)} ${rand(0, 9)}`);",
            "<write_console value='{$state} (cos(currentFrame)) (rand(0, 9))'/>"
        )),
    ]
}

fn node() -> impl Strategy<Value = Pair> {
    let handler = (occasion(), prop::collection::vec(action(), 1..4)).prop_map(|((on, trigger), actions)| {
        let (short, vc): (String, String) =
            actions.into_iter().map(|(short, vc)| (short, format!("<action>{vc}</action>"))).unzip();
        (format!("<on {on}>{short}</on>"), format!("<script><command><trigger {trigger}/>{vc}</command></script>"))
    });
    (prop::collection::vec(handler, 1..5), 0.1..0.5, prop::bool::ANY).prop_map(|(handlers, duration, is_smooth): (_, f64, _)| {
        let (short, vc): (String, String) = handlers.into_iter().unzip();
        let (ease, mode) = if is_smooth { ("smooth", "sinus") } else { ("linear", "linear") };
        let report = "<on change='fade'>print(me.fade);</on><box/>";
        (
            format!("{short}{report}<scalar id='fade' value='1'/><animate attribute='fade' values='1; 5; 2' begin='0.1' dur='{duration:.2}' ease='{ease}'/>"),
            format!("{vc}{report}<scalar id='fade'><interpolator type='scalar'><schedule begin='0.1' dur='{duration:.2}' mode='{mode}'/><scalar value='1'/><scalar value='5'/><scalar value='2'/></interpolator></scalar>"),
        )
    })
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn both_forms_give_the_same_trace((short, vc) in node(), cues in prop::collection::vec("key [ab]|receive ping|aim n|leave|click left", 20)) {
        let scene = |host, content| format!("<scene>{CAMERA}{host}<scalar id='level' value='1'/><node id='sink'/><node id='n' state='up'>{content}</node></scene>");
        let folder = Folder::with(&[
            ("short.xml", &scene("<host id='h' address='127.0.0.1:1'/>", short)),
            ("vc.xml", &scene("<environment><udp_hosts><udp_remote_client id='h' remote_port='1'/></udp_hosts></environment>", vc)),
            ("c.cues", &cues.iter().enumerate().map(|(index, cue)| format!("{} {cue}\n", index * 2)).collect::<String>()),
        ]);
        let [short, vc] = ["short", "vc"].map(|form| folder.run(&format!("simulate {form}.xml --cues c.cues")).succeeds());
        prop_assert!(short.lines().count() > 5 && !short.contains(".xml:"), "{}", short);
        prop_assert_eq!(short, vc);
    }
}
