//! `choreograph lsp`, through real pipes and in a real editor.

use std::io::Write;
use std::process::{Command, Stdio};

use test_tools::test_needs;

use crate::support::{Folder, Output, in_repository, wait_for};

fn framed(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

#[test]
fn messages_that_make_no_sense_are_survived() {
    let nonsense = [
        "{ not json",
        "[]",
        r#"{"id":1,"method":"textDocument/hover"}"#,
        r#"{"id":2,"method":"no/such/method","params":7}"#,
        r#"{"id":99,"result":null}"#,
        r#"{"method":"textDocument/didChange","params":{"textDocument":{"uri":"file:///never/opened.xml"},"contentChanges":[{}]}}"#,
        r#"{"method":"textDocument/didOpen","params":{"textDocument":{"uri":"untitled:1","text":"<scene>😀<no"}}}"#,
        r#"{"id":3,"method":"textDocument/completion","params":{"textDocument":{"uri":"untitled:1"},"position":{"line":0,"character":8}}}"#,
        r#"{"id":4,"method":"textDocument/completion","params":{"textDocument":{"uri":"untitled:1"},"position":{"line":18446744073709551615,"character":0}}}"#,
        r#"{"id":5,"method":"shutdown"}"#,
        r#"{"method":"exit"}"#,
    ];
    let folder = Folder::with(&[]);
    let mut server =
        folder.command("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    server.stdin.take().unwrap().write_all(nonsense.map(framed).concat().as_bytes()).unwrap();
    let output = server.wait_with_output().unwrap();
    let [answers, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && log.matches("skipped").count() == 2 && !log.contains("panic"), "{log}");
    for answer in
        [r#""id":1,"result":null"#, r#""id":2,"error":{"code":-32601"#, r#""label":"node""#, r#""id":5,"result":null"#]
    {
        assert!(answers.contains(answer), "{answers}");
    }
}

#[test_needs(egl)]
fn a_mistake_in_glsl_is_found_at_its_line_as_it_is_typed() {
    let folder = Folder::with(&[]);
    let answers = std::fs::File::create(folder.path("answers")).unwrap();
    let mut server = folder.command("lsp").stdin(Stdio::piped()).stdout(answers).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    for lines in [1, 3] {
        let shader = "<fragment_shader>out vec4 c; void main() { c = oops; }</fragment_shader>";
        let text = format!("<scene>{}<box><shader>{shader}</shader></box></scene>", "\n".repeat(lines));
        let params = serde_json::json!({ "textDocument": { "uri": "untitled:1", "text": text } });
        let message = serde_json::json!({ "method": "textDocument/didOpen", "params": params });
        input.write_all(framed(&message.to_string()).as_bytes()).unwrap();
        let place = format!(r#""start":{{"line":{lines},"#);
        wait_for(&place, || {
            folder.read("answers").split_once(&place).map(|(_, rest)| assert!(rest.contains("oops"), "{rest}"))
        });
    }
    drop(input);
    server.wait().unwrap();
}

/// The set-up is the manual's own.
#[test_needs(neovim)]
fn neovim_gets_a_diagnostic_a_completion_and_a_definition() {
    let manual = std::fs::read_to_string(in_repository("docs/editors.md")).unwrap();
    let setup = manual.split("```lua\n").nth(1).unwrap().split("```").next().unwrap();
    let scene = "<scene>\n<template id='lamp'/>\n<use href='#lamp'/>\n<node><!-- é --><spere/></node>\n</scene>\n";
    let folder = Folder::with(&[("init.lua", setup), ("my show/scène.xml", scene)]);
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_choreograph")).parent().unwrap().to_owned();
    let path =
        std::env::join_paths([program].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())));
    let mut neovim = Command::new("nvim");
    neovim.current_dir(folder.path("")).env("PATH", path.unwrap()).env("XDG_STATE_HOME", folder.path("state"));
    neovim
        .args(["--headless", "-i", "NONE", "-n", "-u", "init.lua", "my show/scène.xml", "-S"])
        .arg(in_repository("tests/peers/neovim.lua"));
    let said = Output::of(&mut neovim).succeeds();
    let expected = [
        "diagnostic 3:18 unknown element `<spere>`",
        "completion sphere",
        "definition 1:14",
        "mended <node><!-- é --><sphere/></node>",
    ];
    assert!(expected.iter().all(|line| said.contains(line)), "{said}");
}
