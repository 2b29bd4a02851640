//! Whether time and memory grow in line with the work: each scene at two sizes, one ten times the
//! other. The time and the peak memory are those of the whole process.

use crate::bench::{Bench, median_of_runs, milliseconds_of};
use crate::ours::Scene;
use crate::table::{duration, grouped};

const USUAL: usize = 10_000;
const FRAMES: usize = 4;

/// `N` stands for the size. Each scene is sent `go` in frame 1, with a message for each fader, and is reloaded in frame 2.
const SCENES: [(&str, &str); 15] = [
    (
        "Copies of a template",
        "<template id='t'><box size='{#s}'/></template><repeat id='i' end='N'><use href='#t' s='{#i}'/></repeat>",
    ),
    ("Includes", "<repeat id='i' end='N'><include href='piece.xml'/></repeat>"),
    ("Constants", "<repeat id='i' end='N'><set id='c{#i}' value='{#i}'/><node position='{#c{#i}} 0 0'/></repeat>"),
    ("Variables of one node", "<repeat id='i' end='N'><scalar id='v{#i}'/></repeat>"),
    ("Timers of one node", "<repeat id='i' end='N'><on every='(0.02 + {#i} / 1000)'>me.x += 1;</on></repeat>"),
    (
        "Delayed messages",
        "<repeat id='i' end='N'><node id='n{#i}'><on every='0.01'>after(0, \"b\");</on></node></repeat>",
    ),
    (
        "Namesakes looked up",
        "<repeat id='i' end='N'><node><node id='a'/><on message='go'>node[\"a\"].send(\"b\");</on></node></repeat>",
    ),
    (
        "Nodes created and removed",
        "<template id='t'><box/><on message='go'>me.remove();</on></template><on at='0'>for i in 0..N { create(\"t\", #{ x: i }); }</on>",
    ),
    (
        "Touch sensors",
        "<repeat id='i' end='N'><node position='{#i} 0 0'><box size='1.5'/><touchSensor radius='1'/></node></repeat>",
    ),
    (
        "Faults on a missing node",
        "<repeat id='i' end='N'><node id='n{#i}'><on message='go'>node[\"nobody\"].x = 1;</on></node></repeat>",
    ),
    (
        "Joints to one compound",
        "<physics gravity='0 0 0'/><node id='rail' compound='true'><repeat id='i' end='N'><node position='{#i} 0 0'><box/></node></repeat></node>
        <repeat id='i' end='N'><node position='{#i} -2 0' physical='true'><joint type='rope' b='rail'/></node></repeat>",
    ),
    (
        "`<on osc>` of one node",
        "<repeat id='i' end='N'><on osc='/fader{#i}'>me.x += 1;</on></repeat>",
    ),
    (
        "Animations of one node",
        "<repeat id='i' end='N'><scalar id='v{#i}'/><animate attribute='v{#i}' to='1' dur='1'/></repeat>",
    ),
    (
        "Persisted namesakes created and removed",
        "<template id='t'><scalar id='v' persist='true'/><on message='go'>me.remove();</on></template><on at='0'>for i in 0..N { create(\"t\"); }</on>",
    ),
    (
        "Persisted ids created and removed",
        "<template id='t'><scalar id='v' persist='true'/><on message='go'>me.remove();</on></template><on at='0'>for i in 0..N { create(\"t\", #{ id: i }); }</on>",
    ),
];

pub fn measure(bench: &Bench) {
    let sizes = [USUAL, 10 * USUAL].map(|size| bench.sized(size));
    let [few, many] = sizes.map(grouped);
    println!("\n| Work | {few} | {many} | Times the time | Times the memory |\n|---|---|---|---|---|");
    bench.write("piece.xml", "<node><box/></node>");
    for (work, text) in SCENES {
        let [(short, light), (long, heavy)] = sizes.map(|size| {
            let content = text.replace('N', &size.to_string()) + "<on message='go'/>";
            let faders =
                (1..=size).filter(|_| text.contains("/fader")).map(|fader| format!("1 receive /fader{fader}\n"));
            let cues =
                "limit steps=10000000\n".to_owned() + faders.collect::<String>().as_str() + "1 receive go\n2 reload\n";
            let scene = Scene::new(bench, "growth", &content, &cues);
            let mut peak = None;
            let time = median_of_runs(|| milliseconds_of(|| peak = scene.time_and_weigh(FRAMES).1));
            (time, peak.unwrap_or(f64::NAN))
        });
        println!("| {work} | {} | {} | {:.1} | {:.1} |", duration(short), duration(long), long / short, heavy / light);
    }
}
