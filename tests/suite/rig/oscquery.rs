//! OSCQuery over HTTP, WebSocket and mDNS.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use rosc::OscType::Float;
use serde_json::{Value, json};
use test_tools::test_needs;
use tungstenite::Message;

use super::in_namespace;
use crate::support::{Live, Peer, osc, wait_for, with_scene};

const DESK: &str = "<node id='desk'><scalar id='gain' value='0.5' min='-1' max='2'/><table id='at' type='int' value='1 2' min='0' max='9'/>
    <matrix id='m' size='1' min='3' max='4'/></node><on osc='/show/go'/><on osc='/fader/*'/>";

fn request(live: &Live, target: &str, headers: &str) -> (u16, Value) {
    let (mut stream, mut answer) = (TcpStream::connect(live.address).unwrap(), String::new());
    let _ = stream.write_all(format!("GET {target} HTTP/1.1\r\n{headers}\r\n").as_bytes());
    let _ = stream.read_to_string(&mut answer);
    let body = answer.split_once("\r\n\r\n").and_then(|(_, body)| serde_json::from_str(body).ok());
    (answer.get(9..12).map_or(0, |status| status.parse().unwrap()), body.unwrap_or_default())
}

#[test]
fn variables_and_addresses_are_listed() {
    let folder = with_scene(DESK);
    let live = folder.start("");
    let get = |target| request(&live, target, "");
    let gain = json!({"FULL_PATH": "/node/desk/gain", "ACCESS": 3, "TYPE": "f", "VALUE": [0.5], "RANGE": [{"MIN": -1.0, "MAX": 2.0}]});
    let all = get("/").1;
    assert_eq!(all["CONTENTS"]["node"]["CONTENTS"]["desk"]["CONTENTS"]["gain"], gain);
    assert_eq!(
        all["CONTENTS"]["show"]["CONTENTS"]["go"],
        json!({"FULL_PATH": "/show/go", "ACCESS": 2, "TYPE": "f", "VALUE": [0.0]})
    );
    assert_eq!(get("/node/desk/gain"), (200, gain));
    assert_eq!(get("/node/desk/at?TYPE").1, json!({"TYPE": "ii"}));
    assert_eq!(get("/node/desk/at?RANGE").1["RANGE"][1], json!({"MIN": 0.0, "MAX": 9.0}));
    assert_eq!(get("/node/desk/m?RANGE").1["RANGE"][0], json!({"MIN": 3.0, "MAX": 4.0}));
    assert_eq!(get("/?HOST_INFO").1["OSC_PORT"], live.address.port());
    assert_eq!(
        ["/fader", "/node/desk/ga", "/node?VALUE", "/node?WHAT", "a b"].map(|it| get(it).0),
        [404, 404, 204, 400, 400]
    );
}

#[test]
fn a_web_page_and_a_machine_outside_allow_are_refused() {
    let folder = with_scene(DESK);
    let live = folder.start("");
    let own = format!("Host: {0}\r\nOrigin: http://{0}\r\n", live.address);
    let other = format!("Host: {}\r\nOrigin: http://page.example\r\n", live.address);
    let renamed = "Host: page.example\r\nOrigin: http://page.example\r\n";
    let upgrade = other.clone() + "Sec-WebSocket-Key: a\r\n";
    assert_eq!([&own, &other, renamed, &upgrade].map(|headers| request(&live, "/", headers).0), [200, 403, 403, 403]);
    assert_eq!(request(&folder.start("--allow 10.0.0.0/8"), "/", "").0, 0);
}

#[test]
fn a_listener_hears_of_changes_and_may_send() {
    let folder = with_scene(DESK);
    let live = folder.start("");
    let stream = TcpStream::connect(live.address).unwrap();
    stream.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
    let (mut socket, _) = tungstenite::client(format!("ws://{}/", live.address), stream).unwrap();
    let command = |name, path| Message::text(json!({"COMMAND": name, "DATA": path}).to_string());
    let gain = |value| Message::binary(osc("/node/desk/gain", [Float(value)]));
    socket.send(command("LISTEN", "/node/desk/gain")).unwrap();
    assert_eq!(socket.read().unwrap(), gain(0.5));
    socket.send(gain(0.25)).unwrap();
    assert_eq!(socket.read().unwrap(), gain(0.25));
    for message in [command("IGNORE", "/node/desk/gain"), gain(1.5), command("LISTEN", "/node/desk/m")] {
        socket.send(message).unwrap();
    }
    assert!(socket.read().unwrap().into_data().starts_with(b"/node/desk/m"));
    live.wait_until("desk/gain", "1.5");
}

#[test]
fn a_busy_tcp_port_is_only_a_warning() {
    let folder = with_scene(DESK);
    let busy = wait_for("a free port", || TcpListener::bind(Peer::new().address()).ok());
    let live =
        Live::start(folder.command(&format!("run scene.xml --headless --listen {}", busy.local_addr().unwrap())));
    assert!(live.ask("desk/gain") == "0.5" && live.process.printed().contains("OSCQuery is off"));
}

#[test_needs(python_oscquery)]
fn python_oscquery_finds_a_scene_that_is_open_to_other_machines() {
    let folder = with_scene(DESK);
    let script = r#""$CHOREOGRAPH" run scene.xml --headless --listen 0.0.0.0:9000 &
        "$PYTHON" "$PEERS/oscquery_browser.py" /node/desk/at"#;
    let network = in_namespace(&folder, script);
    assert_eq!(network.wait_until_it_prints("asked ", 1), "[1, 2]");
    assert!(network.printed().contains("found scene 9000 ['/show', '/node']"));
}
