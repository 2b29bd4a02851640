//! What only `serve` and its client do: addresses, the token, the store, and bare sockets.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use super::super::Server;
use super::servers::loopback;
use super::*;
use crate::wire::hub::protocol::{Hello, PREAMBLE, Request};

fn connect(server: &TestServer, bytes: &[u8]) -> TcpStream {
    let mut socket = TcpStream::connect(loopback(server.port)).unwrap();
    socket.set_read_timeout(Some(TIMEOUT)).unwrap();
    socket.write_all(bytes).unwrap();
    socket
}

fn encoded(start: &[u8], request: Request) -> Vec<u8> {
    let mut bytes = start.to_vec();
    request.encode(&mut bytes);
    bytes
}

fn hello() -> Vec<u8> {
    let hello = Hello { token: "".into(), room: "room".into(), name: "bare".into(), secret: [7; 16], sent: 0 };
    encoded(&PREAMBLE, Request::Hello(hello))
}

#[test]
fn addresses_are_read_and_never_show_a_password() {
    let read =
        |written| Address::parse(written).map_or_else(|problem| problem.to_string(), |address| address.to_string());
    for (written, expected) in [
        ("TCP://hub.local:9100/", "tcp://hub.local:9100"),
        ("redis://ann:hunter@2/@[::1]/3", "redis://[::1]:6379"),
        ("valkey://:hunter2@localhost:7000", "redis://localhost:7000"),
        ("localhost:9100", "starts with neither"),
        ("tcp://localhost", "needs a port"),
        ("redis://:hunter2", "needs a port"),
        ("tcp://::1:9100", "in brackets"),
        ("tcp://:hunter2@localhost:1", "--token-file"),
        ("tcp://localhost:1/lobby", "--room"),
        ("redis://:hunter2@localhost/lobby", "--room"),
        ("rediss://:hunter2@localhost", "tunnel"),
    ] {
        assert!(read(written).contains(expected) && !read(written).contains("hunter"), "{}", read(written));
    }
}

#[test]
fn a_token_file_holds_one_line() {
    let folder = tempfile::tempdir().unwrap();
    let read = |content: &str| {
        fs::write(folder.path().join("token"), content).unwrap();
        Token::read(&folder.path().join("token")).map(|token| token.0).map_err(|problem| problem.to_string())
    };
    assert_eq!(read("\u{feff}open sesame\r\n"), Ok("open sesame".into()));
    for (content, fault) in [(" \n", "is empty"), ("a\nb", "more than one line"), (&"a".repeat(300), "longer")] {
        assert!(read(content).unwrap_err().contains(fault));
    }
}

#[test]
fn only_the_right_token_gets_in() {
    let server = TestServer::serve_with(HubLimits::default(), Some("sesame"));
    assert!(
        User::open(&server.url(), join_options("room", "ann", server.limits)).rejection().contains("wants a token")
    );
    let mut wrong = User::open(&server.url(), with_token("sesam"));
    wrong.post("game", "score", INC);
    let why = wrong.rejection();
    assert!(why.contains("token is wrong") && !why.contains("sesam"));
    assert_eq!(wrong.close(), 1);
    assert_eq!(User::open(&server.url(), with_token("sesame")).welcomed().session, 1);
}

#[test]
fn beyond_loopback_it_needs_a_token() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = Server::open("0.0.0.0:0".parse().unwrap(), folder.path(), None, HubLimits::default()).err().unwrap();
    assert!(refusal.to_string().contains("--token-file"));
}

#[test]
fn a_store_that_is_busy_newer_or_damaged_is_refused_and_left_alone() {
    let mut server = TestServer::serve_with(HubLimits::default(), None);
    let folder = server.folder.path().to_owned();
    let refusal = || Server::open(loopback(0), &folder, None, HubLimits::default()).err().unwrap().to_string();
    assert!(refusal().contains("in use by another hub"));
    server.stop();
    for (format, expected) in [("2\n", "newer choreograph"), ("?", "damaged"), ("1\n", "cannot open")] {
        fs::write(folder.join("hub.format"), format).unwrap();
        fs::write(folder.join("hub.redb"), "unknown").unwrap();
        // A process that another test is starting holds a copy of the lock for a moment.
        until(|| refusal().contains(expected));
        assert_eq!(
            ["hub.format", "hub.redb"].map(|file| fs::read_to_string(folder.join(file)).unwrap()),
            [format, "unknown"]
        );
    }
}

#[test]
fn another_version_is_told_once() {
    let listener = TcpListener::bind(loopback(0)).unwrap();
    let mut ann = User::open(&format!("tcp://{}", listener.local_addr().unwrap()), with_token(""));
    for socket in listener.incoming().take(3) {
        let mut socket = socket.unwrap();
        socket.write_all(b"chorhub\x09").unwrap();
        socket.read_to_end(&mut Vec::new()).unwrap();
    }
    assert!(ann.rejection().contains("version 9 of the protocol and this copy version 1"));
    assert_eq!(ann.events.len(), 1);
}

#[test]
fn sockets_that_say_nothing_or_nonsense_are_closed() {
    let server = TestServer::serve_with(HubLimits { silence_ms: 500, ..Default::default() }, None);
    let early_post = encoded(&PREAMBLE, Request::Post(1, post("game", "score", INC)));
    let too_long = [&PREAMBLE[..], &[255; 4]].concat();
    for bytes in [&b""[..], b"GET / HTTP/1.1\r\n\r\n", b"chorhub\x09", &early_post, &too_long] {
        let mut reply = Vec::new();
        connect(&server, bytes).read_to_end(&mut reply).unwrap();
        // An HTTP request is taken for the start of a WebSocket.
        assert_eq!(reply, if bytes.starts_with(b"GET") { &[][..] } else { &PREAMBLE });
    }
    connect(&server, &hello()).read_to_end(&mut Vec::new()).unwrap();
    let ann = server.join("room", "ann");
    assert_eq!((ann.session, ann.users.len(), ann.score()), (2, 1, 0));
}

#[test]
fn a_socket_that_is_never_read_is_dropped() {
    let limits = HubLimits { backlog_bytes: 1 << 20, rate: 1 << 30, silence_ms: 60_000, ..Default::default() };
    let server = TestServer::serve_with(limits, None);
    let (mut ann, mut deaf) = (server.join("room", "ann"), connect(&server, &hello()));
    until(|| {
        ann.ask("game", "noise", HubRequest::Refresh(filler(60_000).into())).unwrap();
        deaf.write_all(&encoded(&[], Request::Heartbeat)).is_err()
    });
    assert_eq!(ann.absences(), 0);
}

#[test]
fn a_large_room_welcomes_past_the_backlog_limit() {
    let server =
        TestServer::serve_with(HubLimits { backlog_bytes: 100_000, rate: 1 << 30, ..Default::default() }, None);
    let mut ann = server.join("room", "ann");
    (0..130)
        .for_each(|index| _ = ann.ask("game", &index.to_string(), HubRequest::Refresh(filler(60_000).into())).unwrap());
    let bob = server.join("room", "bob");
    assert_eq!((bob.stored.len(), bob.absences()), (130, 0));
}

#[test]
fn connections_have_a_limit() {
    let server = TestServer::serve_with(HubLimits { connections: 1, ..Default::default() }, None);
    let _ann = server.join("room", "ann");
    assert!(
        User::open(&server.url(), join_options("other", "bob", server.limits))
            .rejection()
            .contains("`connections` limit")
    );
}

#[test]
fn a_hub_that_never_answers_holds_up_no_call() {
    let listener = TcpListener::bind(loopback(0)).unwrap();
    let mut ann = User::open(&format!("tcp://{}", listener.local_addr().unwrap()), with_token(""));
    (0..1000).for_each(|_| ann.post("game", "score", INC));
    ann.listen();
    assert_eq!((ann.events.len(), ann.close()), (0, 1000));
}
