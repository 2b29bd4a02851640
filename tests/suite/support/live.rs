//! Processes that keep running during a test, and the sockets that talk to them.

use std::io::{BufRead, BufReader, Read};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use rosc::{OscMessage, OscPacket, OscType};

use super::{timeout, wait_for};

/// A child process, ended when this is dropped, and all that it has printed.
pub struct Process {
    pub child: Child,
    printed: Arc<Mutex<String>>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let printed = Arc::new(Mutex::new(String::new()));
        let streams: [Box<dyn Read + Send>; 2] =
            [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
        for stream in streams {
            let printed = printed.clone();
            std::thread::spawn(move || {
                BufReader::new(stream)
                    .lines()
                    .map_while(Result::ok)
                    .for_each(|line| *printed.lock().unwrap() += &(line + "\n"))
            });
        }
        Self { child, printed }
    }

    pub fn printed(&self) -> String {
        self.printed.lock().unwrap().clone()
    }

    /// Waits until `words` have been printed that many times, and returns the rest of that line.
    #[track_caller]
    pub fn wait_until_it_prints(&self, words: &str, times: usize) -> String {
        wait_for(words, || {
            self.printed().split(words).nth(times).map(|rest| rest.lines().next().unwrap_or_default().to_owned())
        })
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("kill").args([&format!("-{name}"), &self.child.id().to_string()]).status().unwrap().success()
        );
    }

    #[track_caller]
    pub fn exit_status(&mut self) -> Option<i32> {
        wait_for("the process to end", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
        if std::thread::panicking() {
            eprintln!("the process printed:\n{}", self.printed());
        }
    }
}

/// A running scene, and a socket to talk to it with.
pub struct Live {
    pub process: Process,
    pub address: SocketAddr,
    pub client: Peer,
}

impl Live {
    pub fn start(mut command: Command) -> Self {
        let process = Process::start(&mut command);
        let address = process.wait_until_it_prints("listening on ", 1).parse().unwrap();
        Self { process, address, client: Peer::new() }
    }

    pub fn send(&self, datagram: impl AsRef<[u8]>) {
        self.client.0.send_to(datagram.as_ref(), self.address).unwrap();
    }

    /// Returns the value at `ID/NAME`. The reply also proves that the scene has handled every earlier datagram.
    pub fn ask(&self, property: &str) -> String {
        self.send(format!("/node/{property};"));
        self.client.text().trim_end_matches(";\n").split_once(' ').map_or("", |reply| reply.1).into()
    }

    #[track_caller]
    pub fn wait_until(&self, property: &str, value: &str) {
        wait_for(&format!("{property} to be {value}"), || (self.ask(property) == value).then_some(()));
    }

    #[cfg(windows)]
    pub fn close_console(&self) {
        super::console::close(&self.process.child);
    }

    /// Sends SIGTERM, or on Windows closes the console, and asserts that the run ends cleanly.
    #[track_caller]
    pub fn stop(mut self) {
        #[cfg(unix)]
        self.process.signal("TERM");
        #[cfg(windows)]
        self.close_console();
        assert_eq!(self.process.exit_status(), Some(0));
    }
}

/// Another program, as a scene sees it.
pub struct Peer(pub UdpSocket);

impl Peer {
    pub fn new() -> Self {
        Self::at(([127, 0, 0, 1], 0).into())
    }

    pub fn at(address: SocketAddr) -> Self {
        let socket = UdpSocket::bind(address).unwrap();
        socket.set_read_timeout(Some(timeout())).unwrap();
        Self(socket)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut buffer = vec![0; 65_536];
        // A child process that ends can interrupt a read that has a timeout.
        let length = loop {
            match self.0.recv(&mut buffer) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                outcome => break outcome.expect("a datagram comes"),
            }
        };
        buffer[..length].into()
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    pub fn packet(&self) -> OscPacket {
        rosc::decoder::decode_udp(&self.bytes()).unwrap().1
    }
}

pub fn message(address: &str, args: impl Into<Vec<OscType>>) -> OscPacket {
    OscPacket::Message(OscMessage { addr: address.into(), args: args.into() })
}

pub fn osc(address: &str, args: impl Into<Vec<OscType>>) -> Vec<u8> {
    rosc::encoder::encode(&message(address, args)).unwrap()
}
