//! How true the stamps of keys are. xdotool types into a real window on an X server of our own, and the gaps between
//! the stamps are compared with those between the moments at which it was told to type.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const KEYS: usize = 200;
const SCENE: &str = r#"<scene title="keys"><sphere/><on key="k">print(event.stamp * 1000.0);</on></scene>"#;

/// Ends its process when it is dropped.
struct Started(Child);

impl Started {
    fn new(command: &mut Command) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        Self(child.unwrap_or_else(|error| panic!("{command:?}: {error}")))
    }

    /// The number at the end of each line that it prints.
    fn numbers(&mut self) -> impl Iterator<Item = f64> + use<> {
        let lines = BufReader::new(self.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        lines.filter_map(|line| line.rsplit(' ').next()?.parse().ok())
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub fn run() {
    let mut server =
        Started::new(Command::new("Xvfb").args("-displayfd 1 -screen 0 1280x720x24 -nolisten tcp".split(' ')));
    let (display, folder) = (format!(":{}", server.numbers().next().unwrap()), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("scene.xml"), SCENE).unwrap();
    let on_display = |program: &str, words: &str| {
        let mut command = Command::new(program);
        command.current_dir(folder.path()).env("DISPLAY", &display).args(words.split(' '));
        command
    };
    let mut show = Started::new(&mut on_display(env!("CARGO_BIN_EXE_choreograph"), "scene.xml --listen 127.0.0.1:0"));
    assert!(on_display("xdotool", "search --sync --onlyvisible --name keys windowfocus").status().unwrap().success());
    let (mut typist, mut random) = (Started::new(&mut on_display("xdotool", "-")), fastrand::Rng::with_seed(1));
    std::thread::sleep(Duration::from_secs(1));
    let start = Instant::now();
    let mut type_a_key = |_| {
        std::thread::sleep(Duration::from_micros(random.u64(80_000..120_000)));
        let sent = start.elapsed().as_secs_f64() * 1000.0;
        writeln!(typist.0.stdin.as_ref().unwrap(), "key k").unwrap();
        sent
    };
    let sent: Vec<_> = (0..KEYS).map(&mut type_a_key).collect();
    typist.0.stdin.take();
    let delays: Vec<_> = show.numbers().take(KEYS).zip(sent).map(|(stamp, sent)| stamp - sent).collect();
    let mut errors: Vec<_> = delays.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    errors.sort_by(f64::total_cmp);
    let [median, most, worst] = [50, 95, 100].map(|percent| errors[(errors.len() - 1) * percent / 100]);
    println!("Error of a gap between keys: median {median:.2} ms, 95th percentile {most:.2} ms, largest {worst:.2} ms");
}
