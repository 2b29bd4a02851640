//! Two hundred copies each send their pose twenty times a second, through `serve` and through Redis.
//! The delay runs from posting a pose until another's frame takes it as news, looking every millisecond.

// The clients are the program's own, which the library does not export.
#[allow(unused)]
#[path = "../src/diagnostic/mod.rs"]
mod diagnostic;
#[allow(unused)]
#[path = "../src/snapshot/mod.rs"]
mod snapshot;
#[allow(unused)]
#[path = "../src/value/mod.rs"]
mod value;
#[allow(unused)]
#[path = "../src/wire"]
mod wire {
    pub mod hub;
}
#[allow(unused)]
#[path = "../src/net"]
mod net {
    pub mod hub;
}
mod source {
    pub fn describe_io(error: &std::io::Error) -> String {
        error.to_string()
    }
}

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use net::hub::{Address, Hub, JoinOptions};
use value::Value;
use value::hub::{HubEvent, HubRequest, Post, Session, avatar_stream};

const COPIES: usize = 200;
const PERIOD: f64 = 1.0 / 20.0;
/// Poses sent in these seconds are measured. Those before warm up, and those after keep up the load.
const MEASURED: std::ops::Range<f64> = 1.0..6.0;
const END: f64 = 7.0;

fn main() {
    println!("| Hub | Rooms | Deliveries a second | Poses delivered | Median delay | 99th percentile |");
    println!("|---|---|---|---|---|---|");
    let hubs = [("`serve`", None), ("Redis, `appendfsync always`", Some("yes")), ("Redis, in memory only", Some("no"))];
    for rooms in [1, 20] {
        for (name, appends) in hubs {
            let folder = tempfile::tempdir().unwrap();
            let (_server, url) = appends.map_or_else(|| serve(folder.path()), |appends| redis(folder.path(), appends));
            let mut delays = measure(&url, rooms);
            delays.sort_by(f32::total_cmp);
            let [median, tail] = [50, 99].map(|percent| delays[delays.len() * percent / 100] * 1000.0);
            let rate = delays.len() as f64 / (MEASURED.end - MEASURED.start);
            let share = 100.0 * rate * PERIOD / (COPIES * COPIES / rooms) as f64;
            println!("| {name} | {rooms} | {rate:.0} | {share:.1}% | {median:.1} ms | {tail:.1} ms |");
        }
    }
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn serve(folder: &Path) -> (Server, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_choreograph"));
    command.args(["serve", "--listen", "127.0.0.1:0"]).current_dir(folder).stderr(Stdio::piped());
    let mut server = Server(command.spawn().unwrap());
    let line = BufReader::new(server.0.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    (server, line.replace("listening on ", "tcp://"))
}

fn redis(folder: &Path, appends: &str) -> (Server, String) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let mut command = Command::new("redis-server");
    command.args(["--bind", "127.0.0.1", "--port", &port, "--save", "", "--appendonly", appends]);
    command.args(["--appendfsync", "always"]).current_dir(folder).stdout(Stdio::null());
    (Server(command.spawn().expect("redis-server is installed")), format!("redis://127.0.0.1:{port}"))
}

fn join(url: &str, room: usize) -> (Hub, Session) {
    let visitor =
        JoinOptions { room: room.to_string().into(), name: "guest".into(), token: None, limits: Default::default() };
    let (mut hub, start) = (Hub::open(Address::parse(url).unwrap(), visitor).unwrap(), Instant::now());
    loop {
        for news in hub.take_events() {
            if let HubEvent::Welcome { session, .. } = news {
                return (hub, session);
            }
        }
        assert!(start.elapsed() < Duration::from_secs(10), "no welcome from {url}");
        thread::sleep(Duration::from_millis(1));
    }
}

/// The delay of each delivery, in seconds. A pose is not delivered if a newer one replaced it while it waited, or if
/// this loop was too late to send it.
fn measure(url: &str, rooms: usize) -> Vec<f32> {
    let mut copies: Vec<_> = (0..COPIES).map(|index| join(url, index % rooms)).collect();
    let mut due: Vec<_> = (0..COPIES).map(|index| PERIOD * index as f64 / COPIES as f64).collect();
    let (mut delays, start) = (Vec::new(), Instant::now());
    let now = || start.elapsed().as_secs_f64();
    while now() < END {
        for ((hub, session), due) in copies.iter_mut().zip(&mut due) {
            let (news, time) = (hub.take_events(), now());
            for news in news {
                match news {
                    HubEvent::Changed(_, pose) => {
                        let posted = pose.values[0].as_number().unwrap();
                        delays.extend(MEASURED.contains(&posted).then_some((time - posted) as f32));
                    }
                    HubEvent::Away(why) | HubEvent::Refused(why) => panic!("{why}"),
                    _ => {}
                }
            }
            if time >= *due {
                // The time, a position and a rotation.
                let pose = [now(), time.sin(), 1.7, time.cos(), 0.0, 0.6, 0.0, 0.8];
                *due += PERIOD * ((time - *due) / PERIOD + 1.0).floor();
                let request = HubRequest::Refresh(pose.map(Value::Number).into());
                hub.post(Post { stream: avatar_stream(*session), name: "pose".into(), request });
            }
        }
        thread::sleep(Duration::from_millis(1));
    }
    delays
}
