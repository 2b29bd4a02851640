//! A real `run --headless` on loopback. Its scene sends a datagram on every frame, which is how its
//! frames are timed from outside.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rosc::{OscMessage, OscPacket, OscType};

pub fn scene(value: u64, content: &str) -> String {
    format!(
        r#"<scene><scalar id="value" type="int" value="{value}"/><on every="frame">udp("bench", "tick", me.value);</on>{content}</scene>"#
    )
}

pub struct Show {
    pub child: Child,
    folder: tempfile::TempDir,
    address: SocketAddr,
    socket: UdpSocket,
    pub ticks: mpsc::Receiver<(Instant, u64)>,
    pub said: mpsc::Receiver<String>,
}

impl Show {
    pub fn start(scene: &str) -> Self {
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
        Self { child, folder, address, socket: UdpSocket::bind("127.0.0.1:0").unwrap(), ticks, said }
    }

    /// Returns the time from the save to the end of the frame that has it.
    pub fn save(&self, version: u64, content: &str) -> Duration {
        let (text, start) = (scene(version, content), Instant::now());
        std::fs::write(self.folder.path().join("scene.xml"), text).unwrap();
        self.ticks.iter().find(|tick| tick.1 == version).unwrap().0 - start
    }

    pub fn send(&self, address: String, args: Vec<OscType>) {
        self.socket.send_to(&encoded(address, args), self.address).unwrap();
    }

    /// One message a datagram, in bursts a millisecond apart. Returns how many were sent.
    pub fn send_for(&self, seconds: u64, rate: u64) -> u64 {
        let (datagram, start) = (encoded("/hit".into(), vec![0.5_f32.into()]), Instant::now());
        for millisecond in 0..seconds * 1000 {
            std::thread::sleep(Duration::from_millis(millisecond).saturating_sub(start.elapsed()));
            (0..rate / 1000).for_each(|_| _ = self.socket.send_to(&datagram, self.address).unwrap());
        }
        seconds * rate
    }
}

fn encoded(addr: String, args: Vec<OscType>) -> Vec<u8> {
    rosc::encoder::encode(&OscPacket::Message(OscMessage { addr, args })).unwrap()
}

impl Drop for Show {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// The resident memory of a process. It is known only on Linux.
pub fn resident_mebibytes(child: &Child) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let kibibytes: f64 = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes / 1024.0)
}
