//! Where widgets lie. The window is 800 pixels square, and a line of text is 20 high.

use crate::support::{Folder, passes, passes_with};

const BLOCKS: &str = "<panel id='a' width='100' height='30'/><panel id='b' width='50' height='10'/>";

#[test]
fn a_panel_puts_its_widgets_in_a_column_or_in_rows_that_wrap() {
    for (attributes, a, b) in [
        ("gap='5' padding='10 20'", "10 20 0 110 50 0", "10 55 0 60 65 0"),
        ("align='right' width='300'", "200 0 0 300 30 0", "250 38 0 300 48 0"),
        ("direction='row'", "0 0 0 100 30 0", "108 10 0 158 20 0"),
        ("direction='row' align='center' width='120'", "10 0 0 110 30 0", "35 38 0 85 48 0"),
    ] {
        let scene = format!("<overlay><panel anchor='top_left' {attributes}>{BLOCKS}</panel></overlay>");
        passes(&scene, &format!("0 expect a:bounds == {a}\n0 expect b:bounds == {b}"));
    }
}

#[test]
fn a_field_gives_way_before_its_row_wraps() {
    passes(
        "<overlay><panel anchor='top_left' width='300'><panel direction='row'><label>Name</label><field/><button id='b'>OK</button></panel></panel></overlay>",
        "0 expect b:bounds[4] == 300 within 0.01\n0 expect b:bounds[5] < 50",
    );
}

#[test]
fn anchors_follow_the_window_and_fit_scales_everything_with_it() {
    passes(
        "<overlay><panel id='p' anchor='bottom' margin='0 700' width='50%' height='40'><panel id='dot' anchor='right' width='4' height='4'/></panel></overlay>
         <overlay fit='400 200'><panel id='q' anchor='top_right' margin='10' width='100' height='50'/></overlay>",
        "0 expect p:bounds == 200 60 0 600 100 0\n0 expect dot:bounds == 596 78 0 600 82 0\n0 expect q:bounds == 580 20 0 780 120 0
         1 resize 1600 900\n1 expect p:bounds == 400 160 0 1200 200 0\n1 expect q:bounds == 1160 40 0 1560 240 0",
    );
}

#[test]
fn a_live_label_wraps_and_moves_what_follows_it_until_a_script_sets_it() {
    passes(
        "<scalar id='words' type='string' value='few'/>
         <overlay><panel anchor='top_left' width='100'><label id='l' value='{$root:words}'/><label id='next'>Next</label></panel></overlay>",
        "0 expect next:bounds[2] == 28\n1 assign root words \"many more words than before\"\n1 expect next:bounds[2] == 68
           2 assign l value set\n3 assign root words again\n3 expect l:value == set\n3 expect next:bounds[2] == 28
           4 assign l displayed false\n4 expect next:bounds[2] == 0",
    );
}

/// A label that changes is laid out again only if it must be. A resize lays everything out afresh.
#[test]
fn laying_out_only_what_has_changed_gives_what_laying_out_everything_does() {
    let scene = r#"<scene><overlay><panel anchor='top' background='red'>
        <label id='a'/><panel direction='row'><button id='b'/><slider id='c'/></panel><panel width='200'><toggle id='d'/><label id='e' width='90'/></panel>
        <panel align='right'><label id='f'/></panel><label id='g' anchor='center'/></panel></overlay>
        <on every='0.1'>
          let id = ["a", "b", "c", "d", "e", "f", "g"][rand(0, 7).to_int()];
          let words = "";
          for i in 0..rand(0, 12).to_int() { words += "word "; }
          node[id][if id in ["b", "c", "d"] { "label" } else { "value" }] = words;
        </on>
        <on key='k'>print(["a", "b", "c", "d", "e", "f", "g"].map(|id| node[id].bounds.map(|it| (it * 100).round())));</on></scene>"#;
    let run = |inputs: &[&str]| {
        let lines = |step| inputs.iter().map(move |input| format!("{} {input}\n", 6 * step + 3));
        let cues: String = (0..200).flat_map(lines).collect();
        Folder::with(&[("scene.xml", scene), ("scene.cues", &cues)]).run("simulate --cues scene.cues").succeeds()
    };
    let afresh = run(&["resize 1000 720", "resize 1280 720", "key k"]);
    assert!(run(&["key k"]) == afresh && afresh.lines().count() == 200);
}

#[test]
fn a_panel_that_is_too_low_scrolls_by_wheel_drag_tab_and_aim() {
    passes(
        "<overlay><panel id='page' anchor='top_left' width='200' height='100' gap='0'>
           <panel id='top' height='400'/><button id='end' height='50'/></panel></overlay>",
        "1 move 50 50\n1 wheel -1\n1 expect top:bounds[2] == -48\n2 press left\n2 move 50 20\n2 release left\n2 expect top:bounds[2] == -78
         3 wheel 100\n3 expect top:bounds[2] == 0\n4 move 195 10\n4 press left\n4 move 195 30\n4 release left\n4 expect top:bounds[2] == -90
         5 key tab\n5 expect end:bounds[5] == 100\n6 wheel 100\n6 move 50 420\n6 click left\n8 expect heard end press 0 times
         9 aim end\n9 click left\n11 expect heard end press 1 times",
    );
}

#[test]
fn components_and_created_widgets_join_their_panel_and_leave_it() {
    passes(
        r#"<template id='row'><param id='name' type='string'/><label id='words'>Hello, {#name}</label></template>
           <overlay><panel id='list' anchor='top_left' gap='0'><use href='#row' id='first' name='Ash'/></panel></overlay>
           <on key='a'>create("row", #{ id: "new", name: "(1+1)", parent: node["list"] });</on><on key='r'>node["first"].remove();</on>
           <on key='s'>create("row", #{ name: "stray" });</on>"#,
        r#"1 key a
           1 expect new/words:value == "Hello, (1+1)"
           1 expect new/words:bounds[2] == 20
           2 key r
           2 expect list:bounds[5] == 20
           3 key s
           3 expect warned "created outside any overlay""#,
    );
}

#[test]
fn a_reload_keeps_what_was_typed_and_the_focus() {
    let form = |words| {
        format!("<overlay><label id='l'>{words} {{$f:value}}</label><field id='f' autofocus='true'/></overlay>")
    };
    passes_with(
        &[("edited.xml", &format!("<scene>{}</scene>", form("Dear")))],
        &form("Hello"),
        "1 type Zo\n2 reload edited.xml\n3 type e\n3 expect l:value == \"Dear Zoe\"",
    );
}

#[test]
fn each_mistake_in_a_widget_is_shown_at_its_line() {
    for (widget, words) in [
        ("<slider for='gain'/>", "write `NODE:NAME`"),
        ("<slider for='root:gian'/>", "did you mean `gain`?"),
        ("<plot for='root:gain rot:x'/>", "there is no node `rot`"),
        ("<slider for='root:gain' value='2'/>", "`value` has no effect"),
        ("<panel anchor='topleft'/>", "did you mean `top_left`?"),
        ("<panel width='-5%'/>", "is negative"),
        ("<label position='1 2 0'/>", "has no attribute `position`"),
        ("<label><on at='0'>me.x = 1;</on></label>", "has no variable or attribute `x`"),
        ("<label value='a'>b</label>", "takes the place of this text"),
        ("<label>(round({$root:gain}))</label>", "write the whole text in `value="),
        ("<button><on message='click'/></button>", "a button hears `press`"),
        ("<toggle><on message='press'/></toggle>", "<on change=\"value\">"),
        ("<choice options='red green' value='gren'/>", "did you mean `green`?"),
        ("<plot for='root:gain' legend='Gain in dB'/>", "with a comma"),
        ("<plot for='root:gain' seconds='4000'/>", "3600 seconds at most"),
        ("<picture href='gone.png'/>", "cannot find the file"),
        ("<slider min='5'/>", "write a `max`"),
        ("<slider max='10' step='3' value='4'/>", "the nearest that it can is 3"),
        ("<slider for='{$root:gain}'/>", "with no braces"),
        ("<choice options='a,a'/>", "is there twice"),
        ("<panel width='200px'/>", "as a bare number"),
        ("<panel>Words</panel>", "put it in a `<label>`"),
        ("<image/>", "write a `<picture href>`"),
        ("<label><on at='0'>me.text = 1;</on></label>", "are its `value`"),
        ("<repeat id='i' end='2000'><plot for='root:gain' seconds='3600'/></repeat>", "memory"),
        ("<checkbox/>", "did you mean `toggle`?"),
        ("</overlay><button/><overlay>", "is in no overlay"),
    ] {
        let scene = format!("<scene><scalar id='gain'/><overlay>\n{widget}\n</overlay></scene>");
        let said = Folder::with(&[("scene.xml", &scene)]).run("check --strict scene.xml").fails_saying(1, words);
        assert!(said.contains("scene.xml:2:"), "{said}");
    }
}
