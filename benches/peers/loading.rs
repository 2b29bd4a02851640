//! Our time is reading the file, building the world and running frame 0. quick-xml scans our text and builds nothing.
//! Memory is the peak of the whole process, loading included.

use glam::DVec3;
use quick_xml::events::Event;

use crate::bench::{Bench, median_of_runs, medians_in_turn, milliseconds_of};
use crate::cloud::{Cloud, written};
use crate::ours::Scene;
use crate::table::{Target, bytes_under, compare, grouped};

const NODES: usize = 100_000;
const SWARM: &str = include_str!("../../scenes/graphics/swarm.xml");

/// Plain nodes beside quick-xml, and then the ordinary kinds beside the plain ones.
pub fn kinds(bench: &Bench) {
    let count = bench.sized(NODES);
    let (cloud, work) = (Cloud::new(count), format!("Loading {} nodes", grouped(count)));
    let text = cloud.still_at(&cloud.starts);
    let plain = Scene::new(bench, "load-plain", &text, "");
    let time = |scene: &Scene| {
        let stats = scene.time(0);
        bench.check_count("nodes loaded", stats.nodes(), count);
        stats.load()
    };
    let [ours, scanning] = medians_in_turn([&mut || time(&plain), &mut || milliseconds_of(|| scan(&text))]);
    compare(&work, ours, "quick-xml alone", Some(scanning), Target::AtMost(5.0));
    for (kind, text, target) in [
        ("each with its own colour and rotation", coloured_and_turned(&cloud), Target::None),
        ("each with a variable and a handler", with_handlers(&cloud), Target::None),
        ("from a `repeat` with random positions", repeated(&cloud), Target::AtMost(2.0)),
        ("as copies of a template with expressions", copies(count), Target::AtMost(2.0)),
        ("as in `swarm.xml`", swarm(count), Target::AtMost(2.0)),
    ] {
        let scene = Scene::new(bench, "load-kind", &text, "");
        let [ours, beside] = medians_in_turn([&mut || time(&scene), &mut || time(&plain)]);
        compare(&format!("{work}, {kind}"), ours, "our plain nodes", Some(beside), target);
    }
}

/// Each million is loaded once.
pub fn million(bench: &Bench) {
    let count = bench.sized(10 * NODES);
    let (tenth, cloud) = (Cloud::new(count / 10), Cloud::new(count));
    let tenth = Scene::new(bench, "million-tenth", &tenth.still_at(&tenth.starts), "");
    let beside = median_of_runs(|| tenth.time(0).load());
    let weigh = |text: &str, what: &str, limit: f64| {
        let (stats, peak_bytes) = Scene::new(bench, "million", text, "").time_and_weigh(0);
        bench.check_count("nodes of the million", stats.nodes(), count);
        peak_bytes.into_iter().for_each(|bytes| bytes_under(what, bytes / count as f64, limit));
        stats.load()
    };
    let ours = weigh(&cloud.still_at(&cloud.starts), "Peak memory of a plain node", 1000.0);
    weigh(&coloured_and_turned(&cloud), "Peak memory of a node with its own colour and rotation", 600.0);
    let (work, name) = (format!("Loading {} nodes", grouped(count)), format!("ours at {}", grouped(count / 10)));
    compare(&work, ours, &name, Some(beside), Target::AtMost(13.0));
}

fn coloured_and_turned(cloud: &Cloud) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let node = |(index, place): (usize, &DVec3)| {
        let (turn, color) =
            (DVec3::from([(); 3].map(|()| f64::from(random.u32(..3600)) / 10.0)), random.u32(..1 << 24));
        let pose = format!("position='{}' rotation='{}'", written(*place), written(turn));
        format!("<node id='box{index}' {pose} color='#{color:06x}'><box size='1'/></node>\n")
    };
    cloud.starts.iter().enumerate().map(node).collect()
}

fn with_handlers(cloud: &Cloud) -> String {
    let script = "<scalar id='clicks'/><on message='sensor-mouse-catch'>me.clicks += 1;</on>";
    cloud.still_at(&cloud.starts).replace("</node>", &format!("{script}</node>"))
}

fn repeated(cloud: &Cloud) -> String {
    let position = format!("(rand(0, {})) ", cloud.side).repeat(3);
    let node = format!("<node id='box{{#i}}' position='{position}' color='teal'><box size='1'/></node>");
    format!("<repeat id='i' end='{}'>{node}</repeat>", cloud.starts.len())
}

fn copies(count: usize) -> String {
    let position = "({#k} % 300) (2 * sin({#k})) (floor({#k} / 300))";
    format!(
        "<template id='tile' position='{position}' color='hsl({{#k}} % 360, 0.8, 0.6)'><box size='0.5'/></template>
        <repeat id='i' end='{count}'><use href='#tile' id='tile{{#i}}' k='{{#i}}'/></repeat>"
    )
}

fn swarm(count: usize) -> String {
    let content = &SWARM[SWARM.find("<viewpoint").expect("its start")..SWARM.find("</scene>").expect("its end")];
    content.replace("100000", &count.to_string())
}

fn scan(text: &str) {
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event().expect("well-formed XML") {
            Event::Start(tag) | Event::Empty(tag) => _ = std::hint::black_box(tag.attributes().count()),
            Event::Eof => return,
            _ => {}
        }
    }
}
