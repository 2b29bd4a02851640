//! A hub's server on a free port of loopback, with a store of its own. It ends with its test.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use tempfile::TempDir;

use super::super::{Server, Token};
use super::{User, join_options, until};
use crate::wire::hub::HubLimits;
use crate::wire::hub::resp::{self, RespValue};

pub struct TestServer {
    pub port: u16,
    pub limits: HubLimits,
    pub folder: TempDir,
    kind: Kind,
    running: Option<Running>,
}

enum Kind {
    Serve(Option<Token>),
    Redis(Vec<String>),
}

enum Running {
    Thread(Arc<AtomicBool>, JoinHandle<()>),
    Process(Child),
}

pub fn loopback(port: u16) -> SocketAddr {
    ([127, 0, 0, 1], port).into()
}

pub fn free_port() -> u16 {
    TcpListener::bind(loopback(0)).unwrap().local_addr().unwrap().port()
}

impl TestServer {
    pub fn serve(limits: HubLimits) -> Self {
        Self::serve_with(limits, None)
    }

    pub fn serve_with(limits: HubLimits, token: Option<&str>) -> Self {
        Self::new(Kind::Serve(token.map(|token| Token(token.into()))), limits)
    }

    pub fn redis(limits: HubLimits) -> Self {
        Self::redis_with(limits, &[])
    }

    pub fn redis_with(limits: HubLimits, options: &[&str]) -> Self {
        Self::new(Kind::Redis(options.iter().map(|option| (*option).into()).collect()), limits)
    }

    fn new(kind: Kind, limits: HubLimits) -> Self {
        let mut server = Self { port: 0, limits, folder: tempfile::tempdir().unwrap(), kind, running: None };
        // Another test may take the port in between.
        until(|| {
            server.port = free_port();
            server.try_to_start()
        });
        server
    }

    pub fn start(&mut self) {
        until(|| self.try_to_start());
    }

    fn try_to_start(&mut self) -> bool {
        self.running = match &self.kind {
            Kind::Serve(token) => {
                Server::open(loopback(self.port), self.folder.path(), token.clone(), self.limits).ok().map(|server| {
                    let stop = Arc::new(AtomicBool::new(false));
                    Running::Thread(Arc::clone(&stop), thread::spawn(move || server.run(&stop).unwrap()))
                })
            }
            Kind::Redis(options) => start_redis(self.port, self.folder.path(), options).map(Running::Process),
        };
        self.running.is_some()
    }

    /// Stops the server. Redis is killed without warning.
    pub fn stop(&mut self) {
        match self.running.take() {
            Some(Running::Thread(stop, thread)) => {
                stop.store(true, Ordering::Relaxed);
                assert!(thread.join().is_ok() || thread::panicking());
            }
            Some(Running::Process(mut child)) => drop(child.kill().and_then(|()| child.wait())),
            None => {}
        }
    }

    pub fn url_at(&self, port: u16) -> String {
        format!("{}://127.0.0.1:{port}", if matches!(self.kind, Kind::Serve(_)) { "tcp" } else { "redis" })
    }

    pub fn url(&self) -> String {
        self.url_at(self.port)
    }

    #[track_caller]
    pub fn join(&self, room: &str, name: &str) -> User {
        User::open(&self.url(), join_options(room, name, self.limits)).welcomed()
    }

    /// Runs a command on Redis directly.
    pub fn ask(&self, words: &[&str]) -> RespValue {
        let mut socket = TcpStream::connect(loopback(self.port)).unwrap();
        socket.write_all(&resp::command(words)).unwrap();
        resp::read(&mut BufReader::new(socket)).unwrap()
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        self.stop();
    }
}

fn start_redis(port: u16, folder: &Path, options: &[String]) -> Option<Child> {
    let mut command = Command::new("redis-server");
    command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]);
    command.args(["--appendonly", "yes", "--appendfsync", "always"]).args(options);
    let mut child = command.current_dir(folder).stdout(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    if !log.any(|line| line.contains("Ready to accept connections")) {
        child.wait().unwrap();
        return None;
    }
    thread::spawn(move || log.count());
    Some(child)
}
