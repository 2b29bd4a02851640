//! Real datagrams, on loopback.

use std::time::{Duration, SystemTime};

use rosc::OscType::{Double, Float, Int, Long, String as Text};
use rosc::{OscBundle, OscPacket, OscTime};

use crate::support::{Folder, Output, Peer, message, on_key, osc, passes, with_scene};

#[test]
fn messages_go_out_as_osc_or_as_text() {
    let actions = on_key(
        "k",
        &[
            r#"<send_message_udp value="/a 1 two"/><send_message_udp value="/b 1.9 2 3 4" pattern="i f s"/><send_message_udp value="rain on 0.5"/>"#,
        ],
    );
    let (folder, peer) = (
        with_scene(&format!(
            r#"<host id="h" address="127.0.0.1:1"/>{actions}<on key="k">udp("h", "/c", 1, 0.5, true);</on>"#
        )),
        Peer::new(),
    );
    folder.write("c.cues", "1 key k");
    assert_eq!(
        folder
            .start(&format!("--cues c.cues --frames 1 --host h=localhost:{}", peer.address().port()))
            .process
            .exit_status(),
        Some(0)
    );
    assert_eq!(peer.packet(), message("/a", [Float(1.0), Text("two".into())]));
    assert_eq!(peer.packet(), message("/b", [Int(1), Float(2.0), Text("3".into()), Text("4".into())]));
    assert_eq!(peer.text(), "rain on 0.5;\n");
    assert_eq!(peer.packet(), message("/c", [Int(1), Float(0.5), Int(1)]));
}

#[test]
fn a_host_that_is_down_changes_nothing() {
    let folder = with_scene(r#"<host id="h" address="127.0.0.1:1"/><on every="frame">udp("h", "/tick", frame);</on>"#);
    let down = Peer::new().address();
    let output =
        folder.run(&format!("run scene.xml --headless --listen 127.0.0.1:0 --frames 10 --trace - --host h={down}"));
    assert_eq!(output.stderr.lines().count(), 1, "{}", output.stderr);
    assert_eq!(output.succeeds(), folder.run("simulate scene.xml --frames 10").succeeds());
    let live = folder.start(&format!("--host h={down}"));
    (0..3).for_each(|_| assert_eq!(live.ask("root/x"), "0"));
}

#[test]
fn any_number_type_serves_as_a_number_an_index_or_a_switch() {
    let alias = r#"<aliasScript><command pattern="/pick f"><action><set_internal_state value="{$root:names[{$1}]}"/></action></command></aliasScript>"#;
    let folder =
        with_scene(&format!(r#"<table id="names" value="(a, b, c)"/>{alias}<node id="n" displayed="false"/>"#));
    let live = folder.start("");
    for (value, expected) in [(Int(1), "1"), (Float(2.0), "2"), (Double(3.0), "3"), (Long(4), "4")] {
        live.send(osc("/node/n/x", [value]));
        assert_eq!(live.ask("n/x"), expected);
    }
    live.send(osc("/pick", [Float(2.0)]));
    live.send(osc("/node/n/displayed", [Float(1.0)]));
    assert_eq!([live.ask("root/state"), live.ask("n/displayed")], ["b", "true"]);
}

#[test]
fn a_truncated_packet_is_warned_of_and_the_next_is_taken() {
    let folder = with_scene(r#"<on osc="/go">me.x += 1;</on>"#);
    let live = folder.start("");
    live.send(&osc("/go", [Float(1.0)])[..10]);
    [&b"/go\0"[..], b"go\0\0,\0\0\0", b"go; /go"].into_iter().for_each(|datagram| live.send(datagram));
    assert_eq!(live.ask("root/x"), "4");
    live.process.wait_until_it_prints("cut short", 1);
}

#[test]
fn a_message_goes_to_the_first_that_takes_it() {
    passes(
        r#"<node id="a #1"><on osc="/node/b/x">print("alias");</on><on osc="/a/*/x">print(event.name);</on><on message="/slashed">print("slashed");</on></node>
           <node id="b"><on message="plain">print("plain");</on></node>"#,
        "1 receive /node/b/x 5\n1 expect b:x == 0\n1 expect said alias\n2 receive /a/b/x\n2 receive /a/b/xy\n2 receive /a/b/c/x\n2 expect said /a/* 1 times
         3 receive /plain\n3 receive slashed\n3 receive /pl?in\n3 expect said plain 2 times\n3 expect said slashed
         4 receive /node/{a__1,b}/y 2\n4 expect \"a #1:y\" == 2\n4 expect b:y == 2\n5 receive /plian\n5 expect warned \"nearest address is `/plain`\"",
    );
}

#[test]
fn warnings_about_a_flood_are_held_back() {
    let flood: String = (0..500).map(|number| format!("{} receive /unknown/{number}\n", number / 5)).collect();
    passes("", &format!("{flood}100 expect warned /unknown 20 times\n100 expect warned \"held back\" 1 times"));
}

#[test]
fn replies_and_subscriptions_go_to_the_sender() {
    let folder = with_scene(r#"<node id="back wall" position="1 2 3"><on message="dim">me.state = "dim";</on></node>"#);
    let (live, other) = (folder.start(""), Peer::new());
    live.send(osc("/node/back_wall/position", []));
    assert_eq!(live.client.packet(), message("/node/back_wall/position", [1.0, 2.0, 3.0].map(Float)));
    live.send(osc("/subscribe", [Int(other.address().port().into())]));
    live.send(osc("/dim", [Float(0.5)]));
    assert_eq!(other.packet(), message("/node/back_wall/message", [Text("dim".into()), Float(0.5)]));
    assert_eq!(other.packet(), message("/node/back_wall/state", [Text("dim".into())]));
    live.send(format!("/unsubscribe {0}; dim; /node/root/x", other.address().port()));
    live.client.text();
    live.send(format!("/subscribe {}; /node/root/state last", other.address().port()));
    assert_eq!(other.text(), "/node/root/state last;\n");
    let elsewhere = folder.start(&format!("--reply-port {}", other.address().port()));
    elsewhere.send("/node/root/y");
    assert_eq!(other.text(), "/node/root/y 0;\n");
}

#[test]
fn latency_tags_each_message_with_its_exact_time() {
    let (folder, peer) = (
        with_scene(r#"<host id="h" address="1" latency="30"/><on every="0.007">udp("h", "/tick");</on>"#),
        Peer::new(),
    );
    let _live = folder.start(&format!("--host h={}", peer.address()));
    let [first, second] = [(); 2].map(|()| match peer.packet() {
        OscPacket::Bundle(bundle) => SystemTime::from(bundle.timetag),
        bare => panic!("{bare:?}"),
    });
    assert!((second.duration_since(first).unwrap().as_secs_f64() - 0.007).abs() < 1e-5);
    assert!((15..=30).contains(&first.duration_since(SystemTime::now()).unwrap().as_secs()));
}

#[test]
fn a_bundle_waits_for_its_time_tag() {
    let folder = with_scene(r#"<on osc="/due">me.x = wall_time - event.args[0]; me.state = "came";</on>"#);
    let live = folder.start("");
    let due = SystemTime::now() + Duration::from_millis(400);
    let seconds = due.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs_f64();
    let bundle =
        OscBundle { timetag: OscTime::try_from(due).unwrap(), content: vec![message("/due", [Double(seconds)])] };
    live.send(rosc::encoder::encode(&OscPacket::Bundle(bundle)).unwrap());
    live.wait_until("root/state", "came");
    assert!(live.ask("root/x").parse::<f64>().unwrap() > -0.006);
}

#[test]
fn actions_run_only_when_accepted_and_never_touch_files() {
    let folder = with_scene("");
    let action = r#"<action><set_node_attribute_value position="(1+1) 0 0"/></action>"#;
    let closed = folder.start("");
    closed.send(action);
    closed.process.wait_until_it_prints("--accept-actions", 1);
    assert_eq!(closed.ask("root/x"), "0");
    folder.write("secret.inc", r#"<set_internal_state value="leaked"/>"#);
    let open = folder.start("--accept-actions");
    [action, r#"<action><write_log_file value="x"/></action>"#, r#"<action><include href="secret.inc"/></action>"#]
        .into_iter()
        .for_each(|it| open.send(it));
    assert_eq!([open.ask("root/x"), open.ask("root/state")], ["2", ""]);
    open.process.wait_until_it_prints("cannot write files", 1);
    assert!(!folder.path("output").exists());
}

#[test]
fn allow_narrows_who_is_heard() {
    let folder = with_scene(r#"<on message="go">print("heard");</on>"#);
    let narrow = folder.start("--allow 127.0.0.2/32");
    narrow.send("go");
    narrow.process.wait_until_it_prints("from 127.0.0.1, which `--allow` does not cover", 1);
    assert!(!narrow.process.printed().contains("heard"));
    assert_eq!(folder.start("--allow 127.0.0.0/8").ask("root/x"), "0");
}

#[test]
fn a_busy_port_is_named_with_the_flag_that_changes_it() {
    let taken = Peer::new();
    let port = taken.address().port();
    let folder = Folder::with(&[("s.xml", "<scene/>"), ("asks.xml", &format!(r#"<scene listen="{port}"/>"#))]);
    for arguments in [format!("s.xml --listen 127.0.0.1:{port}"), "asks.xml".into()] {
        let said =
            folder.run(&format!("run --headless {arguments}")).fails_saying(1, &format!("port {port} is in use"));
        assert!(said.contains("--listen"));
    }
}

#[test]
fn send_speaks_both_formats_and_prints_replies() {
    let folder = with_scene(r#"<node id="n"><on message="say">me.state = event.args[0];</on></node>"#);
    let live = folder.start("");
    let send =
        |words: &[&str]| Output::of(folder.command(&format!("send --to {}", live.address)).args(words)).succeeds();
    send(&["/node/n/position", "-1", "0.5", "2"]);
    send(&["say", "two words"]);
    assert_eq!(send(&["/node/n/{position,state}", "--wait"]), "/node/n/position -1 0.5 2\n/node/n/state two words\n");
}

#[test]
fn ending_a_run_leaves_no_note_hanging_and_a_log_that_was_moved_starts_afresh() {
    let folder = with_scene(r#"<log id="l"/><box/><on message="sensor-hand-*">log("l", event.name);</on>"#);
    let live = folder.start("");
    live.send("/sensor/hand 0 0 0");
    crate::support::wait_for("the row", || std::fs::rename(folder.path("output/l.csv"), folder.path("first.csv")).ok());
    live.stop();
    assert_eq!([folder.read("first.csv"), folder.read("output/l.csv")], ["sensor-hand-in\n", "sensor-hand-out\n"]);
}

#[test]
fn words_after_an_address_match_its_arguments() {
    // With more than a few handlers, a node finds them through an index.
    for others in [0, 20] {
        crate::support::passes(
            &format!(
                "<repeat id='i' end='{others}'><on osc='/other{{#i}}'/></repeat>
                <on osc='/pad 1'>print(\"down\");</on><on osc='pad 0'>print(\"up\");</on><on osc='/p* 1 loud'>print(\"loud\");</on>"
            ),
            "1 receive /pad 1.0\n2 receive /pad 0\n3 receive /pad 0.5\n4 receive /p?d 1 loud
             4 expect said down 2 times\n4 expect said up 1 times\n4 expect said loud 1 times",
        );
    }
}

#[test]
fn a_bundle_that_is_tagged_minutes_ahead_gets_a_warning() {
    let folder = with_scene(r#"<on osc="/due"/>"#);
    let (live, due) = (folder.start(""), SystemTime::now() + Duration::from_secs(300));
    let bundle = OscBundle { timetag: OscTime::try_from(due).unwrap(), content: vec![message("/due", [])] };
    live.send(rosc::encoder::encode(&OscPacket::Bundle(bundle)).unwrap());
    live.process.wait_until_it_prints("set the sender's clock", 1);
}
