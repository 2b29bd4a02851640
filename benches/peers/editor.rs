//! A scene of 10,000 lines with one misspelling. Ours is the time from sending its changed text to `lsp` until the
//! diagnostics have been read. Beside it is the whole process of `check` on the same text.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::bench::{Bench, items, medians_in_turn, milliseconds_of};
use crate::ours::{output_of, parse};
use crate::table::{Target, compare, grouped};

const LINES_OF_A_NODE: usize = 5;

fn scene(lines: usize) -> String {
    let node = |index| {
        format!(
            "<node id='n{index}' position='{index} 0 0' color='teal'>\n  <sphere radius='(0.1 + {index} / 9000)'/>\n  \
             <scalar id='hits'/>\n  <on message='hit'>me.hits += {index}; node[\"n0\"].send(\"hit\");</on>\n</node>\n"
        )
    };
    format!("<scene>{}<spere/></scene>", (0..lines / LINES_OF_A_NODE).map(node).collect::<String>())
}

fn read_message(from: &mut impl BufRead) -> Value {
    let header: Vec<_> = from.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = header[0].trim_start_matches("Content-Length: ").parse().expect("a length");
    parse(&std::io::read_to_string(from.take(length)).expect("a message"))
}

pub fn measure(bench: &Bench) {
    let (lines, program) = (bench.sized(10_000), env!("CARGO_BIN_EXE_choreograph"));
    let (text, path) = (scene(lines), bench.folder.join("editor.xml"));
    bench.write("editor.xml", &text);
    let mut server =
        Command::new(program).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("lsp starts");
    let (mut to, mut from) =
        (server.stdin.take().expect("a pipe"), BufReader::new(server.stdout.take().expect("a pipe")));
    let document =
        json!({ "uri": format!("file://{}", std::path::absolute(&path).expect("a path").display()), "text": text });
    let [open, change] = [
        json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }),
        json!({ "method": "textDocument/didChange", "params": { "textDocument": { "uri": document["uri"] }, "contentChanges": [{ "text": text }] } }),
    ]
    .map(|message| format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len()));
    let mut diagnose = |message: &str| {
        milliseconds_of(|| {
            to.write_all(message.as_bytes()).expect("lsp reads");
            bench.check_count("diagnostics", items(&read_message(&mut from)["params"]["diagnostics"]).len() as f64, 1);
        })
    };
    diagnose(&open);
    let mut check =
        || milliseconds_of(|| _ = output_of(Command::new(program).args(["check", "--format", "json"]).arg(&path)));
    let [ours, theirs] = medians_in_turn([&mut || diagnose(&change), &mut check]);
    compare(
        &format!("Diagnostics after a key, in {} lines", grouped(lines)),
        ours,
        "`check`",
        Some(theirs),
        Target::AtMost(1.0),
    );
    drop(to);
    server.wait().expect("lsp ends");
}
