//! `<tracker>`, with plain messages and with TUIO.

use test_tools::test_needs;

use super::peer;
use crate::support::{Output, hangs_on, passes, with_scene};

fn floor(attributes: &str) -> String {
    format!(
        "<template id='visitor'><scalar id='track' type='int'/><scalar id='marker' type='int'/><sphere/></template>
         <node id='floor'><tracker href='#visitor' {attributes}/></node><on every='frame'>me.count = nodes(\"track_*\").len();</on>
         <scalar id='count'/>"
    )
}

fn needs(names: &str, attributes: &str, cues: &str) {
    hangs_on(names, &format!("<scene>{}</scene>", floor(attributes)), cues);
}

#[test]
fn a_visitor_is_placed_followed_and_forgotten() {
    needs(
        "osc",
        "osc='/feet'",
        "1 receive /feet 7 1 2 3\n1 expect track_7:position == 1 2 3\n1 expect track_7:track == 7",
    );
    needs("size plane", "size='8 4' plane='xz'", "1 receive /blob 7 0.25 1 1.7\n1 expect track_7:position == -2 1.7 2");
    needs("size", "size='8 4'", "1 receive /blob 7 0.25 1\n1 expect track_7:position == -2 -2 0");
    needs(
        "smooth",
        "smooth='1'",
        "1 receive /blob 7 0 0\n2 receive /blob 7 1 0\n61 expect track_7:x == 0.632 within 0.001",
    );
    needs(
        "timeout",
        "timeout='0.5'",
        "1 receive /blob 7 0 0\n20 receive /blob 7 0 0\n49 expect root:count == 1\n50 expect root:count == 0",
    );
}

#[test]
fn a_bad_message_or_a_disabled_tracker_leaves_nobody_behind() {
    let cues =
        "1 receive /blob 7\n1 expect warned \"three arguments\"\n2 receive /blob 8 1e300 0\n2 receive /blob 9 0 0
        2 expect root:count == 1\n3 assign floor disabled true\n4 receive /blob 9 0 0\n4 expect root:count == 0";
    passes(&floor(""), cues);
    passes(&floor("size='8 4'"), "1 receive /blob 7 320 240\n1 expect warned \"far outside 0 to 1\"");
}

#[test]
fn tuio_keeps_what_is_alive_and_drops_a_late_bundle() {
    let bundle = |frame: u32, number: i32, alive: &str, x: Option<f32>| {
        let moves = x.map(|x| format!("set 1 {x} 0.5 0 0 0"));
        let commands = [format!("alive {alive}")].into_iter().chain(moves).chain([format!("fseq {number}")]);
        commands.map(|command| format!("{frame} receive /tuio/2Dcur {command}\n")).collect::<String>()
    };
    let cues = [
        bundle(1, 500, "1", Some(1.0)),
        bundle(2, 499, "", Some(0.0)),
        bundle(100, -1, "1", None),
        "200 expect track_1:x == 0.5\n".into(),
        // The tracker has started again.
        bundle(201, 1, "", None),
        "201 expect root:count == 0".into(),
    ];
    needs("tuio", "tuio='true'", &cues.concat());
}

#[test_needs(python_osc)]
fn python_osc_plays_a_table() {
    let folder = with_scene(&floor("tuio='true' size='4 2' smooth='0' timeout='100'"));
    let live = folder.start("");
    Output::of(peer("tuio_table.py").arg(live.address.port().to_string())).succeeds();
    live.wait_until("track_2/position", "2 -1 0");
    live.wait_until("root/count", "2");
    assert_eq!([live.ask("track_3/position"), live.ask("track_3/marker")], ["1 0.5 0", "42"]);
    assert!(live.ask("track_3/rotation").starts_with("0 0 -90"));
}
