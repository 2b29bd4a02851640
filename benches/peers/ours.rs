//! Runs the real program through `simulate`. Times come from its own `--stats`, in runs that print no trace.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::bench::{Bench, number};

/// The number of threads for us, and for the peers that can use more than one.
pub const THREADS: usize = 2;

pub struct Scene<'a> {
    bench: &'a Bench,
    name: String,
}

pub struct Stats(Value);

impl<'a> Scene<'a> {
    pub fn new(bench: &'a Bench, name: &str, content: &str, cues: &str) -> Self {
        bench.write(&format!("{name}.xml"), format!("<scene>\n{content}</scene>\n"));
        bench.write(&format!("{name}.cues"), cues);
        Self { bench, name: name.to_owned() }
    }

    fn command(&self, last_frame: usize, options: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_choreograph"));
        command.current_dir(&self.bench.folder).env("RAYON_NUM_THREADS", THREADS.to_string());
        command.args(["simulate", "--cues", &format!("{}.cues", self.name), "--frames", &last_frame.to_string()]);
        command.args(options);
        command
    }

    pub fn time(&self, last_frame: usize) -> Stats {
        Stats(parse(&output_of(&mut self.command(last_frame, &["--quiet", "--stats", "-"]))))
    }

    /// Also gives the named nodes by id. They are written out after the last frame, so the times hold.
    pub fn time_and_dump(&self, last_frame: usize) -> (Stats, Value) {
        let file = format!("{}.dump.json", self.name);
        let stats = output_of(&mut self.command(last_frame, &["--quiet", "--stats", "-", "--dump", &file]));
        let dump = std::fs::read_to_string(self.bench.folder.join(file)).expect("the dump");
        (Stats(parse(&stats)), parse(&dump)["nodes"].take())
    }

    /// Also gives the most bytes that were resident, on systems whose `/proc` tells. Warnings are not shown.
    pub fn time_and_weigh(&self, last_frame: usize) -> (Stats, Option<f64>) {
        let mut command = self.command(last_frame, &["--quiet", "--stats", "-"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("choreograph starts");
        let mut peak = None;
        while child.try_wait().expect("its status").is_none() {
            peak = peak_resident_bytes(child.id()).or(peak);
            std::thread::sleep(Duration::from_millis(5));
        }
        let output = child.wait_with_output().expect("its output");
        assert!(output.status.success(), "{command:?} failed");
        (Stats(parse(&String::from_utf8_lossy(&output.stdout))), peak)
    }

    pub fn for_each_message(&self, last_frame: usize, mut visit: impl FnMut(usize, &str, &str)) {
        let trace = output_of(&mut self.command(last_frame, &[]));
        for line in trace.lines().map(parse).filter(|line| line["kind"] == "message") {
            let text = |field: &str| line[field].as_str().unwrap_or_default();
            visit(number(&line["frame"]) as usize, text("node"), text("value"));
        }
    }
}

/// All times are in milliseconds, and only `load` includes frame 0.
impl Stats {
    /// The number of nodes, not counting the root.
    pub fn nodes(&self) -> f64 {
        number(&self.0["nodes"]) - 1.0
    }

    pub fn load(&self) -> f64 {
        number(&self.0["load_ms"]) + number(&self.0["first_frame_ms"])
    }

    pub fn mean_frame(&self) -> f64 {
        number(&self.0["mean_frame_ms"])
    }

    pub fn all_frames(&self) -> f64 {
        self.mean_frame() * number(&self.0["frames"])
    }

    pub fn history(&self) -> &Value {
        &self.0["history"]
    }

    pub fn stage_total(&self, stage: &str) -> f64 {
        number(&self.0["mean_stage_ms"][stage]) * number(&self.0["frames"])
    }
}

/// Reads `/proc`, since the peak that `wait4` gives starts from the parent process's peak.
fn peak_resident_bytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0)
}

pub fn output_of(command: &mut Command) -> String {
    let output = command.stderr(Stdio::inherit()).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|error| panic!("{error} in {json:.200}"))
}
