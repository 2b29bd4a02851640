//! A real `run --headless` on loopback: a steady stream of OSC, a flood, and saves. The scene
//! sends a datagram on every frame, which is how its frames are timed from outside.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rosc::{OscMessage, OscPacket};

const SECONDS: u64 = 10;
const RATE: u64 = 50_000;

fn main() {
    println!(
        "| Load | Sent | Taken | Frames a second | Frame gap, 99th percentile and longest |\n|---|---|---|---|---|"
    );
    let vc = r#"<aliasScript><command pattern="/hit f"><action><set_node_scalar_value id="value" operator="+=" value="1"/></action></command></aliasScript>"#;
    stream("To an `aliasScript`", vc);
    stream("To an `<on osc>`", r#"<on osc="/hit">me.value += 1;</on>"#);
    flood();
    saves();
}

fn stream(name: &str, handler: &str) {
    let show = Show::start(&scene(0, handler));
    let start = Instant::now();
    let sent = show.send_for(SECONDS, RATE);
    let end = Instant::now();
    std::thread::sleep(Duration::from_millis(500));
    let ticks: Vec<_> = show.ticks.try_iter().collect();
    let during: Vec<_> = ticks.iter().map(|tick| tick.0).filter(|time| (start..end).contains(time)).collect();
    let mut gaps: Vec<_> = during.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64() * 1000.0).collect();
    gaps.sort_by(f64::total_cmp);
    let (taken, rate) = (ticks[ticks.len() - 1].1, during.len() as f64 / (end - start).as_secs_f64());
    println!(
        "| {name} | {sent} | {taken} | {rate:.1} | {:.1} and {:.1} ms |",
        gaps[gaps.len() * 99 / 100],
        gaps[gaps.len() - 1]
    );
}

fn flood() {
    let show = Show::start(&scene(0, r#"<on osc="/hit">for i in 0..10 { me.value += i; }</on>"#));
    let start = Instant::now();
    let memory = (0..4).map(|_| {
        show.send_for(5, 4 * RATE);
        let status = std::fs::read_to_string(format!("/proc/{}/status", show.child.id())).unwrap_or_default();
        let kilobytes =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<u64>().ok());
        kilobytes.map_or("?".into(), |kilobytes| (kilobytes / 1024).to_string())
    });
    println!("\nFlooded at {} a second, memory every 5 s: {} MiB", 4 * RATE, memory.collect::<Vec<_>>().join(", "));
    println!("{:.1} frames a second", show.ticks.try_iter().count() as f64 / start.elapsed().as_secs_f64());
    println!(
        "{}",
        show.said.try_iter().filter(|line| line.contains("dropped")).last().unwrap_or("nothing was dropped".into())
    );
}

fn saves() {
    let nodes: String = (0..10_000)
        .map(|index| {
            format!("<node id=\"n{index}\" position=\"{} {} 0\"><box size=\"0.5\"/></node>\n", index % 100, index / 100)
        })
        .collect();
    let show = Show::start(&scene(0, &nodes));
    let mut delays: Vec<_> = (1..=30)
        .map(|version| {
            let text = scene(version, &nodes);
            std::thread::sleep(Duration::from_millis(203));
            let start = Instant::now();
            std::fs::write(show.folder.path().join("scene.xml"), text).unwrap();
            show.ticks.iter().find(|tick| tick.1 == version).unwrap().0 - start
        })
        .collect();
    delays.sort();
    println!(
        "\nFrom a save of 10,000 nodes to the end of the frame that has it: median {:.0?}, longest {:.0?}",
        delays[15], delays[29]
    );
}

fn scene(value: u64, content: &str) -> String {
    format!(
        r#"<scene><scalar id="value" type="int" value="{value}"/><on every="frame">udp("bench", "tick", me.value);</on>{content}</scene>"#
    )
}

struct Show {
    child: Child,
    folder: tempfile::TempDir,
    address: SocketAddr,
    ticks: mpsc::Receiver<(Instant, u64)>,
    said: mpsc::Receiver<String>,
}

impl Show {
    fn start(scene: &str) -> Self {
        let (folder, socket) = (tempfile::tempdir().unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        std::fs::write(folder.path().join("scene.xml"), scene).unwrap();
        let arguments =
            format!("run scene.xml --headless --listen 127.0.0.1:0 --host bench={}", socket.local_addr().unwrap());
        let mut command = Command::new(env!("CARGO_BIN_EXE_choreograph"));
        let mut child =
            command.current_dir(folder.path()).args(arguments.split(' ')).stderr(Stdio::piped()).spawn().unwrap();
        let ((tell, said), (tick, ticks)) = (mpsc::channel::<String>(), mpsc::channel());
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| tell.send(line)));
        std::thread::spawn(move || {
            let mut buffer = [0; 64];
            while let Ok(length) = socket.recv(&mut buffer) {
                let value =
                    String::from_utf8_lossy(&buffer[..length]).trim_matches(|c: char| !c.is_ascii_digit()).parse();
                let _ = tick.send((Instant::now(), value.unwrap()));
            }
        });
        let address = said.iter().find_map(|line| line.strip_prefix("listening on ")?.parse().ok()).unwrap();
        ticks.recv().unwrap();
        Self { child, folder, address, ticks, said }
    }

    /// One message a datagram, in bursts a millisecond apart. Returns how many were sent.
    fn send_for(&self, seconds: u64, rate: u64) -> u64 {
        let packet = OscPacket::Message(OscMessage { addr: "/hit".into(), args: vec![0.5_f32.into()] });
        let (datagram, socket, start) =
            (rosc::encoder::encode(&packet).unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap(), Instant::now());
        for millisecond in 0..seconds * 1000 {
            std::thread::sleep(Duration::from_millis(millisecond).saturating_sub(start.elapsed()));
            (0..rate / 1000).for_each(|_| _ = socket.send_to(&datagram, self.address).unwrap());
        }
        seconds * rate
    }
}

impl Drop for Show {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
