//! Whether memory stays flat. `run` keeps real time, in which a million frames take over four hours.
//! So `simulate` plays those, and a real `run` takes the datagrams and the saves.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::show::{Show, resident_mebibytes};

const FRAMES: u64 = 1_000_000;
const RELOADS: u64 = 1000;
const DATAGRAMS_A_SAVE: u64 = 500;
const SAMPLES: u64 = 10;
/// The growth allowed between the second fifth of a run and its last fifth.
const MOST_GROWTH_IN_MEBIBYTES: f64 = 2.0;

/// Nodes come and go under names that are never used twice, with a body, a timer, an animation and a watch each.
fn churn(version: u64) -> String {
    format!(
        r#"<viewpoint position="0 2 12"/><ground/><scalar id="made" type="int"/>
        <node id="version{version}" position="0 {version} -9"><text value="{version}: (floor({{$root:made}} / 60))"/></node>
        <template id="spark" physical="true"><sphere radius="0.2"/><scalar id="note" type="string"/>
          <animate attribute="color" from="red" to="blue" dur="9"/>
          <on change="note">me.state = me.note;</on>
          <on at="0">after(0.2, "fade"); after(99, "never"); me.note = `${{me.id}} of {version}`;</on>
          <on message="fade">me.send(`gone_${{me.id}}`); me.remove();</on>
        </template>
        <on every="frame">me.made += 1; create("spark", #{{ id: `spark${{me.made}}`, x: rand(-1, 1), y: 0.3 }});</on>
        <on osc="/find/*">nodes(`${{event.args[0]}}*`);</on>"#
    )
}

/// Four kinds of message: handled, unhandled, for a missing node, and passed on to another node.
fn new_address(number: u64) -> String {
    match number % 4 {
        0 => format!("/find/{number}"),
        1 => format!("/unknown{number}"),
        2 => format!("/node/nobody{number}/x"),
        _ => "/node/root/send".into(),
    }
}

pub fn run() {
    println!("| Run | MiB resident after each tenth |\n|---|---|");
    let growths =
        [report("A million frames of `simulate`", &simulated()), report("A thousand saves to `run`", &live())];
    assert!(growths.iter().all(|growth| *growth < MOST_GROWTH_IN_MEBIBYTES), "memory grew by {growths:.1?} MiB");
}

fn report(name: &str, samples: &[f64]) -> f64 {
    assert_eq!(samples.len() as u64, SAMPLES, "the run ended early, or this system does not tell its memory");
    println!("| {name} | {} |", samples.iter().map(|sample| format!("{sample:.1}")).collect::<Vec<_>>().join(", "));
    let fifth = |index: usize| samples[2 * index].max(samples[2 * index + 1]);
    fifth(4) - fifth(1)
}

fn simulated() -> Vec<f64> {
    let (folder, mut cues) = (tempfile::tempdir().unwrap(), String::new());
    let write = |name: &str, text: String| std::fs::write(folder.path().join(name), text).unwrap();
    let scene = |version| format!("<scene>{}</scene>", churn(version));
    write("scene.xml", scene(0));
    for frame in (5..=FRAMES).step_by(5) {
        writeln!(cues, "{frame} receive {} name{frame}", new_address(frame)).unwrap();
        if frame % (FRAMES / RELOADS) == 0 {
            write(&format!("{frame}.xml"), scene(frame / RELOADS));
            writeln!(cues, "{frame} reload {frame}.xml\n{frame} move {} 400", 600 + frame % 77).unwrap();
        }
    }
    // The process must still be running for the last sample.
    write("scene.cues", cues + format!("{} wait\n", FRAMES + 5000).as_str());
    let mut command = Command::new(env!("CARGO_BIN_EXE_choreograph"));
    command.current_dir(folder.path()).args(["simulate", "--cues", "scene.cues"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let trace = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    let reloads = trace.filter(|line| line.contains(r#""kind":"reload","value":"ok""#));
    let step = (RELOADS / SAMPLES) as usize;
    let samples = reloads.skip(step - 1).step_by(step).filter_map(|_| resident_mebibytes(&child)).collect();
    assert!(child.wait().unwrap().success());
    samples
}

fn live() -> Vec<f64> {
    let (show, mut samples) = (Show::start(&crate::show::scene(0, &churn(0))), Vec::new());
    for version in 1..=RELOADS {
        for number in version * DATAGRAMS_A_SAVE..(version + 1) * DATAGRAMS_A_SAVE {
            show.send(new_address(number), vec![format!("name{number}").into()]);
        }
        show.save(version, &churn(version));
        if version % (RELOADS / SAMPLES) == 0 {
            samples.extend(resident_mebibytes(&show.child));
        }
    }
    samples
}
