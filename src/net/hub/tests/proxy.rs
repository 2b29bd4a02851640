//! A TCP proxy between a client and its hub. It breaks connections after a seeded number of bytes, or on request.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::thread;

use super::servers::loopback;

pub struct Proxy {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Both ends of every connection so far.
    sockets: Vec<TcpStream>,
    is_blocked: bool,
    has_ended: bool,
}

impl Proxy {
    pub fn whole(target: u16) -> Self {
        Self::cutting(target, 0, u64::MAX - 1..u64::MAX)
    }

    /// Each direction of each connection carries a number of bytes drawn from `lengths`.
    pub fn cutting(target: u16, seed: u64, lengths: Range<u64>) -> Self {
        let listener = TcpListener::bind(loopback(0)).unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let (state, mut random) = (Arc::clone(&proxy.state), fastrand::Rng::with_seed(seed));
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let mut state = state.lock().unwrap();
                if state.has_ended {
                    return;
                }
                if let Some(Ok(far)) = (!state.is_blocked).then(|| TcpStream::connect(loopback(target))) {
                    carry(&near, &far, random.u64(lengths.clone()));
                    carry(&far, &near, random.u64(lengths.clone()));
                    state.sockets.extend([near, far]);
                }
            }
        });
        proxy
    }

    /// Refuses or allows new connections. Blocking also breaks the existing ones.
    pub fn block(&self, is_blocked: bool) {
        let mut state = self.state.lock().unwrap();
        state.is_blocked = is_blocked;
        if is_blocked {
            state.sockets.drain(..).for_each(|socket| _ = socket.shutdown(Shutdown::Both));
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.block(true);
        self.state.lock().unwrap().has_ended = true;
        let _ = TcpStream::connect(loopback(self.port));
    }
}

fn carry(from: &TcpStream, to: &TcpStream, bytes: u64) {
    let (from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    let _ = to.set_nodelay(true);
    thread::spawn(move || {
        let _ = io::copy(&mut (&from).take(bytes), &mut to);
        [from, to].map(|socket| socket.shutdown(Shutdown::Both))
    });
}
