//! `--lead` and `--follow`.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::{CAMERA, Folder, Live, Peer, Process, wait_for, with_scene};

fn lead(folder: &Folder, arguments: &str) -> (Live, String) {
    let live = folder.start(&format!("--lead 127.0.0.1:0 {arguments}"));
    let address = live.process.wait_until_it_prints("leading on ", 1);
    (live, address)
}

fn follow(folder: &Folder, address: &str, arguments: &str) -> Process {
    Process::start(&mut folder.command(&format!("run scene.xml --headless --follow {address} {arguments}")))
}

fn last_frame(folder: &Folder, trace: &str) -> u64 {
    let frame = |line| serde_json::from_str::<serde_json::Value>(line).ok()?["frame"].as_u64();
    folder.read(trace).lines().rev().find_map(frame).unwrap_or(0)
}

/// A ball is dragged through a pile again and again, and every frame prints where things are.
fn three_copies_agree(frames: u64) {
    let synth = Peer::new();
    let folder = with_scene(&format!(
        r#"{CAMERA}<ground y='-2'/><host id='synth' address='{}'/><log id='rows'/>
        <node id='ball' position='-3 0 0' physical='true'><sphere/></node>
        <repeat id='i' end='6'><node id='b{{#i}}' position='0 {{#i}} 0' physical='true'><box/></node></repeat>
        <on every='frame'>print(`${{node["ball"].position}} ${{node["b6"].position}} ${{rand(0, 1)}}`);</on>
        <on every='1'>node["b6"].position = [0, 3, 0];</on><on key='k'>udp("synth", "/hit"); log("rows", 1);</on>"#,
        synth.address()
    ));
    let drag = |start: u64| {
        let moves: String = (1..40).map(|step| format!("{} move {} 430\n", start + 2 + step, 280 + 6 * step)).collect();
        format!(
            "{start} assign ball position -3 0 0\n{start} aim ball\n{} press right\n{moves}{} release right\n",
            start + 1,
            start + 45
        )
    };
    let drags: String = (0..frames - 100).step_by(100).map(drag).collect();
    folder.write("scene.cues", format!("size 800 800\n{drags}{frames} key k"));
    let (mut leader, address) = lead(&folder, &format!("--cues scene.cues --frames {frames} --trace 0.jsonl"));
    let start =
        |number| follow(&folder, &address, &format!("--frames {frames} --trace {number}.jsonl --output theirs"));
    let (mut steady, killed) = (start(1), start(2));
    wait_for("the second follower", || (last_frame(&folder, "2.jsonl") > 100).then_some(()));
    drop(killed);
    let mut again = start(3);
    for part in 1..=20 {
        wait_for("the leader", || (last_frame(&folder, "0.jsonl") >= frames * part / 20).then_some(()));
    }
    assert_eq!([&mut leader.process, &mut steady, &mut again].map(Process::exit_status), [Some(0); 3]);
    let whole = folder.read("0.jsonl");
    assert!(whole.matches("sensor-").count() as u64 > frames / 10, "nothing is dragged");
    assert!(whole.contains(&folder.read("2.jsonl")));
    for trace in ["1.jsonl", "3.jsonl"].map(|name| folder.read(name)) {
        assert!(whole.ends_with(&trace) && trace.lines().count() as u64 > frames / 4);
    }
    assert!(!steady.printed().contains("drifted") && !again.printed().contains("drifted"));
    // Only the leader sends and logs.
    synth.bytes();
    synth.0.set_nonblocking(true).unwrap();
    assert!(synth.0.recv(&mut [0]).is_err() && !folder.path("theirs").exists());
}

#[test]
fn followers_give_the_leaders_trace() {
    three_copies_agree(1500);
}

#[test]
#[ignore = "takes three minutes, so .ci/run runs it"]
fn followers_give_the_leaders_trace_for_ten_thousand_frames() {
    three_copies_agree(10_000);
}

const SPEAKER: &str = "<scalar id='word' value='none'/><on every='0.1'>print(`says ${me.word}`);</on>";

#[test]
fn a_reload_reaches_a_follower_and_a_stopped_one_holds_nobody_up() {
    let folder = with_scene(SPEAKER);
    let (leader, address) = lead(&folder, "");
    let follower = follow(&folder, &address, "");
    follower.wait_until_it_prints("says none", 1);
    follower.signal("STOP");
    leader.send("/node/root/word later;");
    leader.process.wait_until_it_prints("says later", 5);
    follower.signal("CONT");
    folder.write("scene.xml", format!("<scene>{}</scene>", SPEAKER.replace("says", "sings")));
    follower.wait_until_it_prints("sings later", 15);
    assert!(!follower.printed().contains("warning"));
    leader.stop();
    follower.wait_until_it_prints("cannot follow", 1);
    let _leader = folder.start(&format!("--lead {address}"));
    follower.wait_until_it_prints("sings none", 1);
}

/// Passes connections on to the leader, and changes the first word of this spelling that it sends.
fn garbling(leader: String, from: &'static [u8], to: &'static [u8]) -> String {
    let (listener, mut has_garbled) = (TcpListener::bind("127.0.0.1:0").unwrap(), false);
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut near in listener.incoming().map_while(Result::ok) {
            let (Ok(mut far), mut buffer) = (TcpStream::connect(&leader), [0; 65_536]) else { return };
            let (mut up, mut down) = (near.try_clone().unwrap(), far.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut up, &mut down).ok());
            while let Ok(length @ 1..) = far.read(&mut buffer) {
                if let Some(at) = buffer[..length].windows(from.len()).position(|it| it == from && !has_garbled) {
                    buffer[at..][..to.len()].copy_from_slice(to);
                    has_garbled = true;
                }
                if near.write_all(&buffer[..length]).is_err() {
                    break;
                }
            }
        }
    });
    address
}

#[test]
fn a_follower_that_has_drifted_takes_a_new_snapshot() {
    let folder = with_scene(SPEAKER);
    let (leader, address) = lead(&folder, "");
    let follower = follow(&folder, &garbling(address, b"truth", b"wrong"), "");
    follower.wait_until_it_prints("says none", 1);
    leader.send("/node/root/word truth;");
    follower.wait_until_it_prints("has drifted", 1);
    follower.wait_until_it_prints("says truth", 1);
}

#[test]
fn a_follower_is_told_of_another_token_scene_or_build() {
    let (folder, other) = (with_scene(SPEAKER), with_scene(""));
    folder.write("token", "secret");
    other.write("token", "secret\r\n");
    folder.run("run scene.xml --headless --lead 0.0.0.0:0").fails_saying(1, "--token-file");
    let (_leader, address) = lead(&folder, "--token-file token");
    follow(&folder, &address, "").wait_until_it_prints("it wants another token", 1);
    let stranger = follow(&other, &address, "--token-file token");
    stranger.wait_until_it_prints("the leader has another scene", 1);
    stranger.wait_until_it_prints("says none", 1);
    other.write("scene.xml", "<scene><box></scene>");
    follow(&other, &address, "--token-file token").wait_until_it_prints("says none", 1);
    let (hello, mut stream) =
        (br#"{"token": "secret", "build": 1, "scene": 1}"#, TcpStream::connect(&address).unwrap());
    stream.write_all(&[&[0, hello.len() as u8, 0, 0, 0], &hello[..]].concat()).unwrap();
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer).unwrap();
    assert!(String::from_utf8_lossy(&answer).contains("another build"));
}
