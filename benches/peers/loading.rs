//! Our time is reading the file, building the world and running frame 0. MuJoCo's is `MjModel.from_xml_path`, which
//! parses and compiles, once; it makes no `MjData` and takes no step. quick-xml scans our text and builds nothing.

use quick_xml::events::Event;
use serde_json::json;

use crate::bench::{Bench, median_of_runs, milliseconds_of, number, peer_milliseconds};
use crate::cloud::Cloud;
use crate::ours::Scene;
use crate::outside::Script;
use crate::pile::{self, Body};
use crate::table::{Target, bytes_under, compare, grouped};

pub fn bodies(bench: &Bench) {
    let count = bench.sized(10_000);
    let bodies = Body::stacked(count);
    let scene = Scene::new(bench, "load", &pile::scene_text(&bodies, true), "");
    let ours = median_of_runs(|| scene.time(0).load());
    let (_, nodes) = scene.time_and_dump(2);
    let falling = (0..count).filter(|index| number(&nodes[format!("box{index}")]["velocity"][1]) < 0.0).count();
    bench.check_count("our falling bodies", falling as f64, count);

    bench.write("load.mjcf", pile::mujoco_text(&bodies, false));
    let answer = bench.ask(Script::Python("bodies_mujoco.py"), &json!({"work": "load", "model": "load.mjcf"}));
    if let Some(answer) = &answer {
        bench.check_count("MuJoCo's free bodies", number(&answer["bodies"]), count);
    }
    let work = format!("Loading {} bodies", grouped(count));
    compare(&work, ours, "MuJoCo", answer.as_ref().map(peer_milliseconds), Target::TimesAsFast(20.0));
}

/// The million is loaded once. Its memory is the peak of the whole process, loading included.
pub fn million(bench: &Bench) {
    let count = bench.sized(1_000_000);
    let (tenth, cloud) = (count / 10, Cloud::new(count / 10));
    let time_a_tenth = |name: &str, text: &str| {
        let scene = Scene::new(bench, name, text, "");
        median_of_runs(|| {
            let stats = scene.time(0);
            bench.check_count(&format!("nodes of {name}"), stats.nodes(), tenth);
            stats.load()
        })
    };
    let text = cloud.still_at(&cloud.starts);
    let written_out = time_a_tenth("million-tenth", &text);
    let work = format!("Loading {} nodes", grouped(tenth));
    let scanning = median_of_runs(|| milliseconds_of(|| scan(&text)));
    compare(&work, written_out, "quick-xml alone", Some(scanning), Target::None);

    let position = format!("(rand(0, {})) ", cloud.side).repeat(3);
    let node = format!("<node id='box{{#i}}' position='{position}' color='teal'><box size='1'/></node>");
    let repeated = time_a_tenth("million-repeat", &format!("<repeat id='i' end='{tenth}'>{node}</repeat>"));
    compare(&format!("{work} from one `repeat`"), repeated, "ours written out", Some(written_out), Target::None);

    let cloud = Cloud::new(count);
    let scene = Scene::new(bench, "million", &cloud.still_at(&cloud.starts), "");
    let (stats, peak_bytes) = scene.time_and_weigh(0);
    bench.check_count("nodes of the million", stats.nodes(), count);
    let (work, beside) = (format!("Loading {} nodes", grouped(count)), format!("ours at {}", grouped(tenth)));
    compare(&work, stats.load(), &beside, Some(written_out), Target::AtMost(13.0));
    if let Some(bytes) = peak_bytes {
        bytes_under("Their peak memory, a node", bytes / count as f64, 1000.0);
    }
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
