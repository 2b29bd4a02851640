//! What each target starts from: the repository's own files, and samples made in code.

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
    for &(name, target) in TARGETS {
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
        "vc" => scenes().into_iter().map(String::into_bytes).chain(configured_scenes()).collect(),
        "splice" => files("xml").into_iter().chain(odd_scenes()).collect(),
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
        "cues" => [files("cues"), bytes(&[RECORDING])].concat(),
        "table" => [files("csv"), bytes(TABLES)].concat(),
        "variables" => bytes(&[r#"{"version": 1, "nodes": {"a b": {"n": 1, "t": "é\n", "l": [true, -0.5, [""]]}}}"#]),
        "datagram" => datagrams(),
        "hub" | "page" => conversations(),
        "resp" => bytes(&["+OK\r\n-ERR no\r\n:12\r\n$-1\r\n", "*2\r\n$2\r\nhi\r\n*1\r\n:1\r\n"]),
        "midi" => vec![b"\x91\x3c\xf8\x64\x3e\0\xb0\x40\x7f\xf0\x01\xf7\xc0\x05\xe0\0\x40\xf2\x01\x01\xfa".into()],
        "serial" => bytes(&["knob 1,2.5\r\n21 °C;\t007\n"]),
        "messages" => bytes(MESSAGES),
        "sound" => [files("ogg"), sound_headers()].concat(),
        "video" => bytes(VIDEOS),
        "panorama" => [files("ktx2"), panoramas()].concat(),
        "isf" => [files("fs"), bytes(ISF_SHADERS)].concat(),
        "glsl" => [files("frag"), files("vert"), files("fs"), bytes(SHADERS)].concat(),
        "oscquery" => bytes(REQUESTS),
        #[cfg(feature = "net")]
        "lockstep" => vec![leaders_packets()],
        "address" => bytes(&["tcp://hub.local:9100/", "redis://ann:p%40ss@[::1]/3", "valkey://localhost:7000"]),
        "lsp" => {
            [files("xml"), files("cues"), bytes(&["fn glow(a) { node[\"lamp\"].send(\"on\", me.level); }"])].concat()
        }
        format => {
            let of_format = sample_models().into_iter().filter(|files| files[0].0.ends_with(format));
            of_format.map(|files| joined(&files)).collect()
        }
    }
}

const RECORDING: &str = "version 1\nscene \"a b.xml\"\nseed 1\nsize 4 3\nset a=1\nhost b=:1\nlimit steps=5\nname c\n\
    shared\nfile a b\n1 clock 1.5\n1 restore a b ( 1 \"\\u{41}\" )\n1 assign a b true\n2 news welcome 1\n\
    2 news user 1 a\n2 news stored a b 1\n2 news changed 1 a b 1.0\n2 news away a\n3 action <a/>\n3 walk 1 0\n";

const TABLES: &[&str] = &[
    "sep=;\nword;gap\na, b;1,5\nc;1.234,5",
    "Study 1, pilot\n\nword\tgap\t\n\"a \"\"b\"\"\"\t−2\t\n\n007\t1e3\t\n",
    r#"[{"word": "a", "gap": [1.5, null]}, {"gap": true, "word": {"b": 2}}]"#,
];

const MESSAGES: &[&str] = &[
    "/tuio/2Dcur source a; /tuio/2Dcur alive 1 2; /tuio/2Dcur set 1 0.5 0.5 0 0 0; /tuio/2Dcur fseq 2;\n\
     /tuio/3Dobj set 2 7 0.1 0.2 0.3 1.5; /tuio/3Dobj fseq 1;\n/tuio/2Dcur alive;",
    "/blob 7 0.25 1; /blob a 0 0 2;\n/blob 7 0.5 0.5; /node/track_7/color red;",
    "/node/lamp/position 1 2 3; /node/l*/level 0.5; /node/lamp/send glow 1; /sensor/laser 0 0 9 0 0 -1;\n/sensor/head;",
    "/keys/start; /keys/clock;\n/keys/clock;\n/keys/position 16; /keys/continue; /keys/clock;\n/keys/stop;",
];

const VIDEOS: &[&str] = &[
    "YUV4MPEG2 W5 H3 F30:1 Ip A1:1 C420jpeg\n",
    r#"{"Plays": {"rate": [30000, 1001], "frames": 90, "shown_size": [4, 3], "start_microseconds": 0, "seek_margin": 0,
        "matrix": "Bt709", "has_full_chroma": false, "has_alpha": true, "has_sound": true,
        "codec_with_side_alpha": "Vp9"}}"#,
];

const ISF_SHADERS: &[&str] = &[
    r#"/*{ "INPUTS": [{"NAME": "inputImage", "TYPE": "image"}, {"NAME": "size", "TYPE": "float", "MIN": 1, "MAX": "8"},
        {"NAME": "mode", "TYPE": "long", "VALUES": [0, 1], "LABELS": ["a", "b"]},
        {"NAME": "at", "TYPE": "point2D", "DEFAULT": [0, 1]}, {"NAME": "tint", "TYPE": "color", "DEFAULT": [1, 0, 0]}],
        "PERSISTENT_BUFFERS": {"last": {"FLOAT": true}},
        "PASSES": [{"TARGET": "last", "WIDTH": "floor($WIDTH / $size)", "HEIGHT": 4}, {}] }*/ void main() {}"#,
    "/*{ \"IMPORTED\": {\"b\": {\"PATH\": \"b.pgm\"}} }*/\n==> a.vs\nvoid main() {}\n==> b.pgm\nP2 1 1 255 7\n",
];

const SHADERS: &[&str] = &[
    "#version 150 core\n#ifdef A\n#extension GL_ARB_texture_rectangle : enable\n#endif\n/* a\nb */ in vec2 uv, st[2];\n\
     uniform samplerRect a, b;\nuniform float c = 1.0;\nlayout(location = 1) out highp vec3 outColor1; // d\n\
     attribute vec3 position;\nvoid main() { gl_FragColor = texture(a, uv); }",
    "0:12(5): error: `x' undeclared\n0(2) : error C1008: undefined variable\nERROR: 0:1: their_main",
];

const REQUESTS: &[&str] = &[
    "GET /node/back%20wall/level?VALUE HTTP/1.1\r\nHost: 127.0.0.1:9000\r\n\r\n",
    "GET /?HOST_INFO HTTP/1.0\r\nHost: stage.local\r\nOrigin: http://stage.local\r\n\r\n",
    "GET / HTTP/1.1\r\nHost: [::1]:9000\r\nUpgrade: websocket\r\nSec-WebSocket-Key: a2V5\r\n\r\nmore",
];

fn texts(extension: &str) -> Vec<String> {
    files(extension).into_iter().map(|bytes| String::from_utf8(bytes).unwrap()).collect()
}

fn files(extension: &str) -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut unread: Vec<PathBuf> = ["scenes", "examples", "docs", "tests"].map(|folder| root.join(folder)).into();
    let mut files = Vec::new();
    while let Some(path) = unread.pop() {
        if path.is_dir() {
            unread.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == extension) {
            files.push(std::fs::read(path).unwrap());
        }
    }
    files.sort();
    files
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

fn configured_scenes() -> impl Iterator<Item = Vec<u8>> {
    files("conf").into_iter().map(|it| joined(&[("a.xml", b"<node id='a'><box/></node>".into()), ("a.conf", it)]))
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

#[cfg(feature = "net")]
fn leaders_packets() -> Vec<u8> {
    use crate::net::lockstep::{Kind, write};
    use crate::playback::Step;
    use crate::value::Input;
    let message = Message::new("/a", [Value::Int(1), Value::Number(0.5), Value::text("b")]);
    let inputs = vec![Input::Key("k".into()), Input::Receive { message, sender: None }, Input::Hub(HubEvent::Left(2))];
    let step = Step { inputs, checksum: Some(1), ..Step::default() }.to_bytes().unwrap();
    let mut bytes = Vec::new();
    for (kind, content) in [(Kind::Notice, &b"hello"[..]), (Kind::Ping, &[][..]), (Kind::Step, &step[..])] {
        write(&mut bytes, kind, content).unwrap();
    }
    bytes
}

/// WAV, RF64, Opus in stereo and in 5.1, and the edit list of an MP4 file.
fn sound_headers() -> Vec<Vec<u8>> {
    let format = &b"fmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x80\x3e\0\0\x02\0\x10\0"[..];
    let long_sizes: Vec<u8> = [0_u32, 0, 8, 0, 4, 0, 0].into_iter().flat_map(u32::to_le_bytes).collect();
    vec![
        [&b"RIFF\x2c\0\0\0WAVE"[..], format, b"data\x08\0\0\0abcdefgh"].concat(),
        [&b"RF64\xff\xff\xff\xffWAVEds64\x1c\0\0\0"[..], &long_sizes, format, b"data\xff\xff\xff\xffabcdefgh"].concat(),
        b"OpusHead\x01\x02\x38\x01\x80\xbb\0\0\0\0\0".into(),
        b"OpusHead\x01\x06\x38\x01\x80\xbb\0\0\0\0\x01\x04\x02\0\x04\x01\x02\x03\x05".into(),
        edited_movie(),
    ]
}

fn edited_movie() -> Vec<u8> {
    let holding = |name: &str, content: Vec<u8>| {
        [&(content.len() as u32 + 8).to_be_bytes()[..], name.as_bytes(), &content].concat()
    };
    let numbers = |name: &str, numbers: &[u32]| holding(name, numbers.iter().flat_map(|it| it.to_be_bytes()).collect());
    let media = holding("mdia", numbers("mdhd", &[0, 0, 0, 48_000]));
    let edits = holding("edts", numbers("elst", &[0, 1, 500, 1024, 1 << 16]));
    let track = holding("trak", [numbers("tkhd", &[0, 0, 0, 1]), media, edits].concat());
    holding("moov", [numbers("mvhd", &[0, 0, 0, 1000]), track].concat())
}

/// A Radiance file with one bright pixel, and an ordinary image with odd sides.
fn panoramas() -> Vec<Vec<u8>> {
    let pixels = [&[200_u8, 200, 200, 140][..], &[128; 4 * 7]].concat();
    vec![
        [&b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n"[..], &pixels].concat(),
        [&b"P6 5 3 255 "[..], &[90; 3 * 5 * 3]].concat(),
    ]
}
