use crate::support::{Folder, passes, passes_with};

/// Asserts what a script prints at the start.
#[track_caller]
fn prints(content: &str, script: &str, expected: &str) {
    passes(
        &format!(r#"<node id="me">{content}<on at="0">{script}</on></node>"#),
        &format!("0 expect said \"{expected}\" 1 times"),
    );
}

#[test]
fn numbers_behave_as_in_expressions() {
    prints(
        "",
        "print(`${sin(30)} ${sqrt(16)} ${atan(1, 1.0)} ${pow(2, 0.5) > 1.41} ${1.0 / 3} ${floor(3)} ${1 / 2}`);",
        "0.5 4 45 true 0.33333 3 0",
    );
}

#[test]
fn vectors_and_colours_can_be_changed_in_part() {
    prints(
        "",
        r#"me.position = vec3(1, 2, 3) * 2 - vec3(0, 0, 1.0); me.position.y += 1; me.scale = 2; me.color = "red"; me.color.a = 0.5;
           print(`${me.position} ${me.scale.z} ${me.color} ${vec3(3, 4, 0).length()} ${me.world_position.x}`);"#,
        "2 5 5 2 1 0 0 0.5 5 2",
    );
}

#[test]
fn tables_are_arrays_counted_from_zero() {
    prints(
        r#"<table id="steps" type="int" size="3" value="(1, 2)"/><table id="names" type="string" value="(ann, dark green)"/>"#,
        r#"me.steps[2] = 7.9; me.names.push("c"); print(`${me.steps} ${me.names[1]} ${me.names.len()}`);"#,
        "[1, 2, 7] dark green 3",
    );
}

#[test]
fn handles_reach_parents_parts_and_patterns() {
    prints(
        r#"<text id="label" value="a"/><scalar id="shared" type="int"/><node id="dot1"/><node id="dot2"/>"#,
        r#"node["dot1"].parent.x = 4; me["shared"] += 1; let label = me.part("label"); label.value = "é";
           let ids = nodes("dot*").map(|dot| dot.id + me.id);
           print(`${me.x} ${me["shared"]} ${label.value} ${ids[1]} ${"dot3" in node} ${me.parent == node["root"]}`);"#,
        "4 1 é dot2me false true",
    );
}

#[test]
fn functions_see_me_and_each_other_across_files() {
    passes_with(
        &[("tools.rhai", "const STEP = 2;\nfn nudge() { me.x += STEP; event.name }")],
        r#"<rhai href="tools.rhai"/><rhai>fn twice() { nudge(); nudge() }</rhai><node id="n"><on message="go">if 1 < 2 && true { print(twice()); }</on></node>"#,
        "1 receive go\n1 expect n:x == 4\n1 expect said go",
    );
}

#[test]
fn a_message_can_choose_a_function_of_a_file() {
    passes_with(
        &[("tools.rhai", "fn answer() { 42 }")],
        r#"<rhai href="tools.rhai"/><on message="ask">print(Fn(event.args[0]).call());</on>"#,
        "1 receive ask answer\n1 expect said 42",
    );
}

#[test]
fn a_list_that_can_only_be_read_can_be_mapped() {
    passes(r#"<node><box/><on at="0">print(me.bounds.map(|it| it * 2)[3] == 1);</on></node>"#, "0 expect said true");
}

#[test]
fn each_copy_sees_its_own_constants() {
    passes(
        r#"<repeat id="i" end="2"><node><on at="0">print(constant("i") * 10);</on></node></repeat>"#,
        "0 expect said 10 1 times\n0 expect said 20 1 times",
    );
}

#[test]
fn a_created_node_is_set_up_before_its_scripts_and_finds_its_own_parts() {
    passes(
        r#"<template id="boat"><scalar id="crew" type="int"/><node id="sail"/><on at="0">node["sail"].x = me.crew;</on><on every="1">print(me.id);</on></template>
           <node id="harbour" position="0 5 0"><on key="c">create("boat", #{ id: "a", crew: 2 }); create("boat", #{ id: "b", crew: 3, parent: me });</on>
             <on key="f">print(node["sail"].x);</on><on key="r">me.remove();</on></node>"#,
        "30 key c\n30 expect a/sail:x == 2\n30 expect b/sail:world_position == 3 5 0\n31 key f\n31 expect said 3
         89 expect said a 0 times\n90 expect said a 1 times\n91 key r\n3s expect said a 2 times\n3s expect said b 1 times",
    );
}

#[test]
fn a_chain_of_afters_does_not_drift() {
    passes(
        r#"<on at="0">after(0.11, "tick");</on><on message="tick">after(0.11, "tick");</on>"#,
        "100s expect heard root tick 909 times",
    );
}

#[test]
fn change_fires_once_a_frame_whatever_changed_it() {
    passes(
        r#"<node id="n"><plane/><on change="x">print(me.x); me.y += 1;</on><on change="hovered" state="awake">print("hover");</on></node>"#,
        "1 receive /node/n/x 1\n1 receive /node/n/x 2\n1 expect said * 1 times\n1 expect said 2\n2 receive /node/n/x 2\n2 expect n:y == 1
         3 receive /node/n/state awake\n3 aim n\n3 press right\n4 move 600 360\n4 expect said 5\n4 expect said hover 1 times",
    );
}

#[test]
fn act_does_whatever_a_command_can() {
    passes(
        r#"<host id="a" address="1"/><host id="b" address="2"/><node id="n"><box id="box"/><on message="now">print("first");</on></node>
           <on at="0">
             act("execute_message", #{ value: "now", target: node["n"] });
             act("set_material_attribute_value", #{ diffuse: #{ value: "red", a: 0.5 }, target: "n" });
             act("send_message_udp", #{ value: ["/x", 1.5], pattern: "i", target: "b" });
             act("write_console", #{ value: "(1+1)" });
           </on>"#,
        "0 expect said first\n0 expect n:box.color == 1 0 0 0.5\n0 expect sent b \"/x 1\"\n0 expect said (1+1)",
    );
}

#[test]
fn release_ends_a_drag() {
    passes(
        r#"<node id="n"><plane/><on message="sensor-mouse-drag">if me.x > 1 { me.release(); }</on></node>"#,
        "1 aim n\n1 press right\n2 move 480 400\n3 move 600 400\n4 release right\n4 expect n:x == 2\n4 expect heard n sensor-mouse-end-catch 1 times",
    );
}

#[test]
fn nothing_outside_the_scene_is_in_reach() {
    passes(
        r#"<on key="s">sleep(100);</on><on key="t">timestamp();</on><on key="f">Fn("ev" + "al").call("1");</on><on key="r">fn f() { f() } f();</on><on key="x">me.x = 1.0 / 0.0;</on>"#,
        "1 key s\n1 key t\n1 key f\n1 key r\n1 key x\n1 expect warned \"cannot sleep\"\n1 expect warned timestamp\n1 expect warned depth\n1 expect warned finite\n1 expect warned * 5 times\n1 expect root:x == 0",
    );
    for script in [r#"eval("1")"#, r#"import "scene";"#] {
        Folder::with(&[("s.xml", &format!(r#"<on at="0">{script}</on>"#))]).run("check s.xml").fails_saying(1, "Rhai");
    }
}

#[test]
fn logs_are_appended_under_the_output_folder_only() {
    let scene = r#"<scene><log id="r" file="day/r.csv" columns="who, how long"/><on at="0">log("r", "=cmd()", 1.5); act("write_log_file", #{ value: "hi" });</on></scene>"#;
    let folder = Folder::with(&[("s.xml", scene), ("escape.xml", r#"<log id="r" file="../r.csv"/>"#)]);
    folder.run("simulate s.xml").succeeds();
    assert!(!folder.path("output").exists());
    (0..2).for_each(|_| _ = folder.run("simulate s.xml --output out").succeeds());
    assert_eq!(folder.read("out/day/r.csv"), "who,how long\n'=cmd(),1.5\n'=cmd(),1.5\n");
    assert_eq!(folder.read("out/log.txt"), "hi\nhi\n");
    folder.run("check escape.xml").fails_saying(1, "within the output folder");
}

#[test]
fn any_number_serves_as_an_index_a_bound_a_case_or_a_condition() {
    prints(
        r#"<scalar id="two" value="2"/>"#,
        r#"let seen = [10, 20, 30][me.two - 1] + switch me.two { 2 => 100, _ => 0 };
for i in 0..me.two { seen += 1; } if me.two { seen += 1000; } if !me.x && me.two in 0..5 { print(seen); }"#,
        "1122",
    );
}

#[test]
fn a_stored_handle_finds_the_same_copy_and_a_caught_fault_can_be_read() {
    prints(
        r#"<scalar id="who" type="string"/><node id="a"><node id="z"/></node><node id="b"><node id="z"/></node><template id="t"/>"#,
        r#"me.who = node["b/z"];
try { create("t", #{ id: "half", bogus: 1 }); } catch (fault) { print(`${node[me.who].parent} ${"half" in node} ${fault}`); }"#,
        "b false `t` has no variable or attribute `bogus`",
    );
}

#[test]
fn a_copy_that_is_refused_leaves_the_persisted_values_of_its_id_alone() {
    passes(
        r#"<template id="t"><scalar id="v" persist="true"/></template>
           <on key="a">let copy = create("t", #{ id: "kept" }); copy.v = 5; copy.remove();</on>
           <on key="b">create("t", #{ id: "kept", x: "left" });</on>
           <on key="c">create("t", #{ id: "kept" });</on>"#,
        "1 key a\n2 key b\n2 expect warned \"not a number\"\n3 key c\n3 expect kept:v == 5",
    );
}

/// Asserts that a script which runs at the start is warned of in these words.
#[track_caller]
fn faults(content: &str, script: &str, message: &str, hint: &str) {
    let scene = format!(r#"<scene>{content}<on at="0">{script}</on></scene>"#);
    let stderr = Folder::with(&[("scene.xml", &scene)]).run("simulate scene.xml --quiet --frames 1").stderr;
    assert!(stderr.contains(message) && stderr.contains(hint), "{script}\n{stderr}");
}

#[test]
fn a_script_that_changes_a_constant_is_told_where_changing_values_go() {
    let library = "<rhai>let n = 0; let list = [1];</rhai>";
    faults(library, "n += 1;", "`n` is a constant", "in a `<scalar>`");
    faults(library, "list[0] = 2;", "`list` is a constant", "or a `<table>`");
    faults(library, "list.push(2);", "push", "or a `<table>`");
    faults(library, "frame += 1;", "`frame` can only be read", "with `let`");
}

#[test]
fn a_wrong_type_is_named_in_plain_words() {
    let table = r#"<table id="t" value="1 2 3"/>"#;
    faults(table, "print(me.t[1.7]);", "expected a whole number, but found a fraction", "`.to_int()`");
    faults(table, r#"print(me.t["a"]);"#, "expected a whole number, but found text", "");
}

#[test]
fn a_live_text_follows_its_expression_until_a_script_sets_it() {
    passes(
        r#"<text id="t" value="x is {$x}"/><on key="k">me["t.value"] = "fixed";</on>"#,
        "1 receive /node/root/x 2\n1 expect root:t.value == x is 2\n2 key k\n3 receive /node/root/x 3\n3 expect root:t.value == fixed",
    );
}

#[test]
fn a_handler_starts_afresh_whatever_its_last_run_left() {
    passes(
        r#"<repeat id="i" end="3"><node id="n{#i}"><scalar id="runs" type="int"/>
          <on message="swap">me.runs += 1; me = node["root"];</on>
          <on message="close">me.runs += 1; let get = || me.id; print(get.call());</on>
          <on message="leave">me.runs += 1; if is_def_var("left") { print("left over"); } let left = 1; return;</on>
          <on message="count">me.runs += 1; for i in 0..200 {}</on>
        </node></repeat>"#,
        "limit steps=500\n1 receive swap\n2 receive close\n3 receive leave\n4 receive count\n\
        4 expect n1:runs == 4\n4 expect n3:runs == 4\n4 expect said n3 1 times\n4 expect said \"left over\" 0 times",
    );
}

/// What `check` says of a scene that holds `script`, and a command for a node that is not written.
fn checked(script: &str, options: &str) -> String {
    let scene = format!(
        r##"<scene><template id="t"/><on at="0">{script}</on><initializationScript><command><action>
            <send_message value="hello"/><target value="#later"/></action></command></initializationScript></scene>"##
    );
    Folder::with(&[("scene.xml", &scene)]).run(&format!("check scene.xml {options}")).stderr
}

#[test]
fn only_a_script_that_may_call_create_excuses_a_missing_node() {
    let warns = |script| checked(script, "").contains("there is no node `later`");
    for script in ["// create", "/* create() */", "let created = 1;", r#"print("we create it");"#, r#"Fn("abs");"#] {
        assert!(warns(script), "{script}");
    }
    for script in [
        r#"create("t");"#,
        r#""t".create();"#,
        r#"Fn("create").call("t");"#,
        r#"Fn("cre" + "ate").call("t");"#,
        r#"print(`${create("t")}`);"#,
    ] {
        assert!(!warns(script), "{script}");
    }
}

#[test]
fn a_given_constant_is_unread_unless_a_script_may_ask_for_it() {
    let warns = |script| checked(script, "--set size1=2").contains("nothing reads the constant `size1`");
    for script in [r#"// constant("size1")"#, "let size1 = 1;", r#"constant("size12");"#] {
        assert!(warns(script), "{script}");
    }
    for script in [
        r#"constant("size1");"#,
        r#""size1".constant();"#,
        r#"constant("size" + 1);"#,
        "constant(`size${1}`);",
        r#"Fn("constant").call("size1");"#,
    ] {
        assert!(!warns(script), "{script}");
    }
}

#[test]
fn powers_keep_their_types_and_their_order() {
    let script = "let two = 2; let x = 1.5; x **= two + 1; let n = 3; n **= 2;
        print([two ** 3 ** 2, -two ** 2, 2 * two ** 3, two ** -1.0, 9 ** 0.5 + 1, x, n, (two ** 3) / 3, log(8.0, 2.0)]);";
    let scene = format!(r#"<on at="0">{script}</on><on key="a">print(2 ** -1);</on><on key="b">print(2 ** 64);</on>"#);
    let cues = r#"0 expect said "[512, 4, 16, 0.5, 4, 3.375, 9, 2, 3]"
        1 key a
        1 expect warned "negative power"
        2 key b
        2 expect warned "overflow""#;
    crate::support::passes(&scene, cues);
}
