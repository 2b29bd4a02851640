//! Mistakes that would take the machine with them are refused by name.

use crate::support::{Folder, passes};

#[test]
fn runaway_files_are_refused_at_load() {
    let doubling: String = (1..60).map(|n| format!(r#"<set id="a{n}" value="x{{#a{0}}}{{#a{0}}}"/>"#, n - 1)).collect();
    let entities: String = (1..60).map(|n| format!(r#"<!ENTITY a{n} "&a{0};&a{0};">"#, n - 1)).collect();
    for (limit, scene) in [
        ("depth", "<node>".repeat(100_000)),
        ("depth", r##"<template id="t"><use href="#t"/></template>"##.into()),
        ("elements", r#"<repeat id="i" end="1e15"/>"#.into()),
        ("elements", r#"<repeat id="i" end="100000"><repeat id="j" end="100000"><node/></repeat></repeat>"#.into()),
        ("text_bytes", format!(r#"<set id="a0" value="x"/>{doubling}"#)),
        ("text_bytes", format!(r#"<!DOCTYPE scene [<!ENTITY a0 "xx">{entities}]><scene/>"#)),
        ("memory", r#"<table id="t" size="1e12"/>"#.into()),
    ] {
        Folder::with(&[("s.xml", &scene)])
            .run("check s.xml --limit text_bytes=1000000")
            .fails_saying(1, &format!("`{limit}` limit"));
    }
    Folder::with(&[("s.xml", "<scene/>")])
        .run("check s.xml --limit file_bytes=4")
        .fails_saying(1, "`file_bytes` limit");
}

#[test]
fn a_limit_can_be_raised() {
    let folder = Folder::with(&[("s.xml", &format!("{}<box/>{}", "<node>".repeat(1000), "</node>".repeat(1000)))]);
    folder.run("simulate s.xml --limit depth=1024").succeeds();
}

#[test]
fn runaway_scripts_are_stopped_and_the_scene_goes_on() {
    let command =
        |steps| format!(r#"<script><command><trigger type="message_event" value="go"/>{steps}</command></script>"#);
    for (limit, content) in [
        ("steps", command(r#"<whileAction value1="1" value2="1"/>"#)),
        ("depth", command(r#"<action><execute_message value="go"/></action>"#)),
        ("depth", r#"<on message="go">act("execute_message", #{ value: "go" });</on>"#.into()),
        ("pending", r#"<on message="go">me.send("go"); me.send("go");</on>"#.into()),
        ("pending", r#"<on message="go">loop { after(9, "x"); }</on>"#.into()),
        (
            "chain",
            r#"<template id="t"><on at="0">create("t");</on></template><on message="go">create("t");</on>"#.into(),
        ),
        ("text_bytes", r#"<on message="go">let s = "x"; loop { s += s; }</on>"#.into()),
        ("chain", r#"<animate id="a" attribute="x" to="1" dur="0" begin="*"/>"#.into()),
    ] {
        let settings = "limit pending=2000\nlimit chain=300\nlimit steps=50000\nlimit text_bytes=100000";
        passes(
            &format!(r#"{content}<on key="a">print("alive");</on>"#),
            &format!("{settings}\n1 receive go\n1 expect warned `{limit}`\n2 key a\n2 expect said alive"),
        );
    }
}

#[test]
fn no_limit_drops_an_out() {
    passes(
        r#"<node id="n"><box/><on message="go">me.displayed = false; me.send("go"); me.send("go");</on></node>"#,
        "limit pending=50\n1 aim n\n1 press left\n2 receive go\n2 expect warned pending\n2 expect heard n sensor-mouse-out 1 times\n2 expect heard n sensor-mouse-end-catch 1 times",
    );
}

/// With no `--limit` given, under a cap on the address space such as a shell's `ulimit -v` sets.
#[cfg(target_os = "linux")]
#[test]
fn the_memory_limit_follows_a_cap_on_the_process() {
    use std::process::Command;

    use crate::support::Output;

    let capped = |scene: &str, arguments: &str| {
        let (folder, mut shell) = (Folder::with(&[("s.xml", scene)]), Command::new("sh"));
        shell.current_dir(folder.path("")).args(["-c", "ulimit -v 2000000 && exec \"$@\"", "sh"]);
        Output::of(shell.arg(env!("CARGO_BIN_EXE_choreograph")).args(arguments.split(' ')))
    };
    for scene in [
        r#"<fluid resolution="250"/>"#,
        r#"<repeat id="i" end="3000000"><node><box/></node></repeat>"#,
        r#"<table id="t" size="20000000"/>"#,
        r#"<include href="/dev/zero"/>"#,
        r#"<set id="a" value="x"/><repeat id="i" end="24"><set id="a" value="{#a}{#a}"/></repeat><repeat id="i" end="999"><set id="b{#i}" value="y{#a}"/></repeat>"#,
    ] {
        capped(scene, "simulate s.xml --frames 1").fails_saying(1, "`memory` limit of 682666666 ");
    }
    let creating =
        r#"<template id="t"><box/><table id="v" size="100"/></template><on every="frame">loop { create("t"); }</on>"#;
    assert!(capped(creating, "simulate s.xml --frames 3").succeeds().contains("`memory` limit"));
    capped(r#"<fluid resolution="250"/>"#, "check s.xml --limit memory=9000000000").succeeds();
}

#[test]
fn what_variables_hold_counts_as_memory() {
    passes(
        r#"<repeat id="i" end="20"><node id="n{#i}"><scalar id="s" type="string" value="x"/>
          <on message="grow">for i in 0..17 { me.s += me.s; }</on><on message="drop">me.s = "";</on></node></repeat>
        <on message="size">print(node["n20"].s.len());</on>"#,
        "limit memory=1000000\n1 receive grow\n1 expect warned `memory`\n2 receive drop\n3 assign n20 s y\n\
        4 receive /node/n20/send grow\n5 receive size\n5 expect said 131072",
    );
}

#[test]
fn removed_nodes_give_their_memory_back_through_reloads() {
    let reloads: String = (1..10).map(|round| format!("{} reload\n", round * 50)).collect();
    passes(
        r#"<scalar id="made" type="int"/>
        <template id="t"><box/><scalar id="s" type="string"/><table id="v" size="50"/>
          <on at="0">me.s = `${me.id}${me.v}`; after(0.05, "go");</on><on message="go">me.remove();</on></template>
        <on every="frame">create("t", #{ id: `t${me.made}` }); me.made += 1;</on>"#,
        &format!("limit memory=50000\n{reloads}500 expect root:made == 500"),
    );
}

#[test]
fn long_texts_that_are_sent_printed_or_kept_waiting_count_as_memory() {
    for deed in [r#"me.send("x", s)"#, r#"after(99, "x", s)"#, r#"log("l", s)"#, "print(s)"] {
        passes(
            &format!(
                r#"<log id="l"/><on at="0">let s = "x"; for i in 0..16 {{ s += s; }} for i in 0..99 {{ {deed}; }}</on>"#
            ),
            "limit memory=1000000\n0 expect warned `memory`",
        );
    }
}

#[test]
fn a_place_that_has_had_one_limit_still_tells_of_the_next() {
    passes(
        r#"<template id="t"/><on every="frame">loop { create("t"); }</on>"#,
        "limit steps=100\nlimit elements=200\n30 expect warned `steps` 1 times\n30 expect warned `elements` 1 times",
    );
}

#[test]
fn bodies_on_one_spot_are_parked_once_their_collisions_would_pass_the_limit() {
    let crowd = |spacing| {
        format!(
            r#"<repeat id="i" end="30"><node id="b{{#i}}" physical="true" position="({{#i}} * {spacing}) 0 0"><box/></node></repeat>"#
        )
    };
    passes(&crowd(0), "limit pending=100\n9 expect warned \"on one spot\"\n9 expect b10:y != 0\n9 expect b11:y == 0");
    passes(&crowd(0), "limit memory=500000\n9 expect warned `memory`\n9 expect b30:y == 0");
    passes(&crowd(1), "limit pending=100\n9 expect b30:y < 0");
}

#[test]
fn calls_in_rhai_and_handlers_that_lead_to_each_other_share_one_depth() {
    passes(
        r#"<rhai>fn down(n) { if n > 0 { for i in 0..1 { return 1 + down(n - 1); } } act("execute_message", #{ value: "m" }); 0 }</rhai>
        <on at="0">me.send("m");</on><on message="m">down(200);</on>"#,
        "limit depth=1024\n0 expect warned `depth`\n0 expect heard root m 6 times",
    );
}

#[test]
fn texts_in_a_table_count_as_memory() {
    let long = r#"let s = "x"; for i in 0..16 { s += s; }"#;
    for fill in ["me.t[i] = s", r#"act("set_node_table_value", #{ id: "t", index: i + 1, value: s })"#] {
        passes(
            &format!(r#"<table id="t" type="string" size="40"/><on at="0">{long} for i in 0..40 {{ {fill}; }}</on>"#),
            "limit memory=1000000\n0 expect warned `memory`",
        );
    }
}

#[test]
fn a_scene_that_loads_has_the_room_that_it_was_charged_for() {
    let scene = r#"<table id="t" size="100000"/><on at="0">after(0.02, "go");</on><on message="go">me.t[0] = 1;</on>"#;
    passes(scene, "limit memory=7000000\n3 expect root:t[1] == 1");
    Folder::with(&[("s.xml", scene)]).run("check s.xml --limit memory=6000000").fails_saying(1, "`memory` limit");
    let sharing = r#"<repeat id="i" end="100"><node><repeat id="j" end="40"><on message="go">me.x += 1;</on></repeat></node></repeat>"#;
    Folder::with(&[("s.xml", sharing)]).run("check s.xml --limit memory=3000000").succeeds();
}
