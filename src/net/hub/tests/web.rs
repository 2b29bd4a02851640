//! `serve` over a WebSocket, with the client that web pages use.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;

use tungstenite::client::IntoClientRequest;
use tungstenite::{Error, Message, WebSocket};

use super::servers::loopback;
use super::*;
use crate::wire::hub::Link;
use crate::wire::hub::protocol::{Hello, MAX_MESSAGE_BYTES, PREAMBLE};

/// Its thread does what a page's script does.
pub struct Page(Arc<Mutex<Link>>, JoinHandle<()>);

impl Page {
    pub fn link(&self) -> MutexGuard<'_, Link> {
        self.0.lock().unwrap()
    }

    pub fn close(self) -> usize {
        self.link().say_goodbye();
        self.1.join().unwrap();
        0
    }
}

fn connect(server: &TestServer, origin: &str) -> Option<WebSocket<TcpStream>> {
    let mut request = format!("ws://127.0.0.1:{}/", server.port).into_client_request().unwrap();
    request.headers_mut().insert("Origin", origin.parse().unwrap());
    let stream = TcpStream::connect(loopback(server.port)).unwrap();
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    tungstenite::client(request, stream).ok().map(|(socket, _)| socket)
}

pub fn join(server: &TestServer, name: &str, token: &str) -> User {
    let mut secret = [0; 16];
    getrandom::fill(&mut secret).unwrap();
    let mut link = Link::new(Hello { token: token.into(), room: "room".into(), name: name.into(), secret, sent: 0 });
    link.greet();
    let (link, mut socket) = (Arc::new(Mutex::new(link)), connect(server, "http://localhost:8000").unwrap());
    socket.get_ref().set_read_timeout(Some(Duration::from_millis(2))).unwrap();
    let shared = link.clone();
    let pump = move || {
        let link = || shared.lock().unwrap();
        loop {
            let sent = std::iter::from_fn(|| link().next_message()).all(|it| socket.send(Message::binary(it)).is_ok());
            let received = match socket.read() {
                Ok(message) if sent => link().receive(&message.into_data()),
                Err(Error::Io(error)) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => Ok(()),
                _ => Err("the connection broke".into()),
            };
            if let Err(reason) = received {
                return link().report_away(&reason, true);
            }
        }
    };
    User::new(Transport::Web(Page(link, std::thread::spawn(pump))))
}

#[test]
fn a_page_needs_the_same_token_and_meets_native_copies() {
    let server = TestServer::serve_with(HubLimits::default(), Some("sesame"));
    assert!(join(&server, "eve", "sesam").rejection().contains("the token is wrong; end the link with `#token=`"));
    let mut native = User::open(&server.url(), with_token("sesame")).welcomed();
    let mut page = join(&server, "bob", "sesame").welcomed();
    assert!(matches!(&page.transport, Transport::Web(page) if page.link().silence_ms() == Some(5000)));
    // Together these are longer than one message of a WebSocket may be.
    (0..5).for_each(|number| page.post("game", &format!("long{number}"), set(filler(60_000))));
    page.post("game", "score", HubRequest::Add(Value::Int(3)));
    native.until(|user| user.score() == 3);
    let late = join(&server, "cy", "sesame").welcomed();
    assert_eq!((late.stored.len(), late.users.len()), (6, 3));
}

#[test]
fn only_a_hub_with_a_token_takes_pages_from_other_machines() {
    let (open, locked) = (HubLimits::default(), Some("sesame"));
    let (open, locked) = (TestServer::serve(open), TestServer::serve_with(open, locked));
    for (origin, is_local) in [
        ("http://localhost:8000", true),
        ("http://127.0.0.1", true),
        ("http://[::1]:80", true),
        ("https://pages.example", false),
        ("http://localhost.example", false),
        ("null", false),
    ] {
        assert_eq!(connect(&open, origin).is_some(), is_local, "{origin}");
        assert!(connect(&locked, origin).is_some(), "{origin}");
    }
}

#[test]
fn a_page_that_breaks_the_protocol_is_dropped_and_disturbs_nobody() {
    let server = TestServer::serve(HubLimits::default());
    let mut user = server.join("room", "ann");
    for message in
        [Message::text("hello"), Message::binary(vec![0; MAX_MESSAGE_BYTES + 1]), Message::binary(vec![7; 9])]
    {
        let mut socket = connect(&server, "http://localhost").unwrap();
        socket.send(message).unwrap();
        let end = std::iter::repeat_with(|| socket.read()).find_map(Result::err).unwrap();
        assert!(!matches!(&end, Error::Io(it) if matches!(it.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)));
    }
    TcpStream::connect(loopback(server.port)).unwrap().write_all(b"GET / HTTP/1.1\r\nHost: hub\r\n\r\n").unwrap();
    assert_eq!(user.ask("game", "score", HubRequest::Add(Value::Int(1))), Ok(vec![Value::Int(1)]));
}

#[test]
fn a_client_that_waits_for_the_hub_to_speak_first_still_hears_it() {
    let server = TestServer::serve(HubLimits::default());
    let (mut socket, mut heard) = (TcpStream::connect(loopback(server.port)).unwrap(), [0; 8]);
    socket.set_read_timeout(Some(TIMEOUT)).unwrap();
    socket.read_exact(&mut heard).unwrap();
    assert_eq!(heard, PREAMBLE);
}
