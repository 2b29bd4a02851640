//! What each target starts from: the repository's scenes and cues, and samples made in code.

use std::path::{Path, PathBuf};

use super::{NEXT_FILE, TARGETS};
use crate::mesh::sample_models;
use crate::value::hub::{Entry, HubEvent, HubRequest, Post};
use crate::value::{Message, Value};
use crate::wire::hub::protocol::{Admission, Hello, PREAMBLE, Reply, Request};
use crate::wire::{encode_osc, encode_text};

/// With `FUZZ_CORPUS` set, this also writes the seeds into a folder there for each target.
#[test]
fn every_target_survives_its_seeds_and_accepts_some() {
    for (name, target) in TARGETS {
        let seeds = seeds(name);
        if let Some(corpus) = std::env::var_os("FUZZ_CORPUS") {
            let folder = Path::new(&corpus).join(name);
            std::fs::create_dir_all(&folder).unwrap();
            for (number, seed) in seeds.iter().enumerate() {
                std::fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
            }
        }
        assert!(seeds.iter().filter(|seed| target(seed)).count() > 0, "{name}");
    }
}

fn seeds(target: &str) -> Vec<Vec<u8>> {
    let bytes = |texts: &[&str]| texts.iter().map(|text| text.as_bytes().to_vec()).collect();
    match target {
        "xml" | "scene" => scenes().into_iter().map(String::into_bytes).chain(odd_scenes()).collect(),
        "vocabulary" => {
            let mut random = fastrand::Rng::with_seed(1);
            (0..50).map(|_| [0, 5].into_iter().chain((0..100).map(|_| random.u8(..))).collect()).collect()
        }
        "expression" => {
            let scenes = scenes();
            let values = scenes.iter().flat_map(|scene| between(scene, "=\"", "\""));
            let computed: std::collections::BTreeSet<_> = values.filter(|value| value.contains(['(', '{'])).collect();
            computed.into_iter().map(Vec::from).collect()
        }
        "value" => bytes(&[
            "#ff8000",
            "hsl(120deg 50% 50% / 0.5)",
            "oklch(from red l c calc(h + 90))",
            "lab(50 1 1)",
            "hwb(9 1% 1%)",
            "rgb(1, 2, 3)",
            "(1, 0.5, 0)",
            "/{red,green}//[!a-c]?*\n/green/a/dé",
        ]),
        "cues" => texts("cues").into_iter().chain([RECORDING.into()]).map(String::into_bytes).collect(),
        "datagram" => datagrams(),
        "hub" => conversations(),
        "resp" => bytes(&["+OK\r\n-ERR no\r\n:12\r\n$-1\r\n", "*2\r\n$2\r\nhi\r\n*1\r\n:1\r\n"]),
        format => {
            let of_format = sample_models().into_iter().filter(|files| files[0].0.ends_with(format));
            of_format.map(|files| joined(&files)).collect()
        }
    }
}

const RECORDING: &str = "version 1\nscene \"a b.xml\"\nseed 1\nsize 4 3\nset a=1\nhost b=:1\nlimit steps=5\nname c\n\
    shared\nfile a b\n1 clock 1.5\n1 restore a b ( 1 \"\\u{41}\" )\n1 assign a b true\n2 news welcome 1\n\
    2 news user 1 a\n2 news stored a b 1\n2 news changed 1 a b 1.0\n2 news away a\n3 action <a/>\n3 walk 1 0\n";

fn texts(extension: &str) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut unread: Vec<PathBuf> = ["scenes", "examples", "docs", "tests"].map(|folder| root.join(folder)).into();
    let mut texts = Vec::new();
    while let Some(path) = unread.pop() {
        if path.is_dir() {
            unread.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == extension) {
            texts.push(std::fs::read_to_string(path).unwrap());
        }
    }
    texts.sort();
    texts
}

fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).filter_map(move |rest| Some(rest.split_once(end)?.0))
}

/// Whole files, and those that stand in the manual and in the tests' code.
fn scenes() -> Vec<String> {
    let (pages, tests) = (texts("md"), texts("rs"));
    let in_pages = pages.iter().flat_map(|page| between(page, "```xml\n", "```"));
    let in_tests = tests.iter().flat_map(|code| between(code, "r#\"", "\"#").chain(between(code, "r##\"", "\"##")));
    let quoted = in_pages.chain(in_tests).filter(|text| text.trim_start().starts_with('<'));
    quoted.map(String::from).chain(texts("xml")).chain(texts("conf")).collect()
}

fn odd_scenes() -> [Vec<u8>; 4] {
    let includer = br##"<include href="b.inc"/><use href="b.inc#b"/><node><mesh href="c.obj"/></node>"##;
    [
        "\u{feff}<node id='é'/>\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect(),
        b"<?xml version='1.0' encoding='macintosh'?><node id='\x8e'/>".into(),
        b"<!DOCTYPE a [<!ENTITY b '&#233;&lt;'>]><node id='&b;&'><on start=''><![CDATA[1]]><!-- -->&b;</on></node>"
            .into(),
        joined(&[
            ("a.xml", includer.into()),
            ("b.inc", b"<node id='b'><box/></node>".into()),
            ("c.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3".into()),
        ]),
    ]
}

fn joined(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let others = files[1..].iter().flat_map(|(name, bytes)| [NEXT_FILE, name.as_bytes(), b"\n", bytes].concat());
    files[0].1.iter().copied().chain(others).collect()
}

fn datagrams() -> Vec<Vec<u8>> {
    let message = Message::new("/a", [Value::Int(1), Value::Number(0.5), Value::text("b c")]);
    let rare_types = b"/a\0\0,TFNISc[rb]\0hi\0\0\0\0\0A\xff\0\0\xff\0\0\0\x01\x07\0\0\0".to_vec();
    let messages =
        [encode_osc(&message, "", None), encode_osc(&message, "hd", Some(1e9)), encode_text(&message), rare_types];
    let scenes = scenes();
    let actions = scenes.iter().flat_map(|scene| between(scene, "<action", "</action>"));
    actions.map(|inside| format!("<action{inside}</action>").into_bytes()).chain(messages).collect()
}

fn conversations() -> Vec<Vec<u8>> {
    let values = || [Value::Int(1), Value::Number(0.5), Value::text("a"), Value::Bool(true)].into();
    let hello = |user| {
        Request::Hello(Hello { token: "".into(), room: "r".into(), name: "n".into(), secret: [user; 16], sent: 0 })
    };
    let post = |number, stream: &str, request| {
        Request::Post(number, Post { stream: stream.into(), name: "n".into(), request })
    };
    let requests = [
        hello(1),
        post(1, "Avatar_1", HubRequest::Refresh(values())),
        hello(2),
        post(1, "s", HubRequest::Add(Value::Int(1))),
        Request::Heartbeat,
        post(2, "s", HubRequest::Set(values())),
        post(3, "s", HubRequest::Pass(values())),
        Request::Goodbye,
    ];
    let entry = || Entry { stream: "s".into(), name: "n".into(), values: values() };
    let replies = [
        Reply::Admitted(Admission { session: 1, done: 0, silence_ms: 500, is_known: false }),
        Reply::Event(HubEvent::Welcome { session: 1, users: vec![(1, "n".into())], stored: vec![entry()] }),
        Reply::Event(HubEvent::Joined(2, "m".into())),
        Reply::Event(HubEvent::Changed(2, entry())),
        Reply::Done(1),
    ];
    let (mut asked, mut answered) = (PREAMBLE.to_vec(), PREAMBLE.to_vec());
    requests.iter().for_each(|request| request.encode(&mut asked));
    replies.iter().for_each(|reply| reply.encode(&mut answered));
    vec![asked, answered]
}
