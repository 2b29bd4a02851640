//! `<sequence>` and `<step>`.

use test_tools::test_needs;

use crate::pictures::{shoot, studio};
use crate::support::{Folder, hangs_on, passes, passes_with};

#[test]
fn a_sequence_repeats_and_then_ends() {
    hangs_on(
        "repeat dur",
        "<scene><sequence id='show' repeat='2'><step id='a' dur='0.5'/><step id='b' dur='0.5'/></sequence></scene>",
        "0 expect show:step == a\n30 expect show:step == b\n60 expect show:step == a\n60 expect show:pass == 2
         119 expect heard show sequence_end 0 times\n120 expect heard show sequence_end 1 times",
    );
}

#[test]
fn steps_that_last_no_whole_number_of_frames_do_not_drift() {
    passes(
        r#"<sequence id="show" repeat="forever"><step dur="0.11"/></sequence>"#,
        "659 expect show:pass == 100\n660 expect show:pass == 101",
    );
}

#[test]
fn a_fade_shows_both_steps_and_only_the_new_one_takes_input() {
    hangs_on(
        "fade",
        r#"<scene><sequence id='show'><step id='a'><on key='k'>print("a");</on></step>
           <step id='b' fade='1'><on key='k'>print("b");</on></step></sequence></scene>"#,
        "10 receive /node/show/send go\n25 key k\n25 expect a:disabled == false\n25 expect a:opacity == 0.75 within 0.02
         25 expect b:opacity == 0.25 within 0.02\n25 expect said b\n25 expect said a 0 times
         71 expect a:disabled == true\n71 expect b:opacity == 1",
    );
}

#[test]
fn a_step_lasts_in_beats_on_a_clock_and_follows_its_tempo() {
    passes(
        r#"<clock id="beat" bpm="120"/>
           <sequence id="show" clock="beat"><step id="a" dur="4"><on every="1">print(frame);</on></step><step id="b"/></sequence>"#,
        "60 receive /node/beat/bpm 60\n179 expect show:step == a\n180 expect show:step == b\n180 expect said 120",
    );
}

#[test]
fn a_button_advances_once_and_a_wrong_step_is_named() {
    passes(
        r#"<sequence id="show"><step id="one"/><step id="two"/><step id="three"/></sequence>"#,
        "1 receive /node/show/send go 1.0\n2 receive /node/show/send go 0.0\n2 expect show:step == two
         3 receive /node/show/send go thre\n3 expect warned \"no step `thre`\"\n3 expect show:step == two",
    );
}

#[test]
fn a_sequence_in_a_step_starts_afresh_with_it() {
    passes(
        r#"<sequence id="blocks" repeat="2"><step><sequence id="trials" repeat="3"><step dur="0.5">
           <on message="step_start">print(`${node["blocks"].pass}.${node["trials"].pass}`);</on></step>
           <on message="sequence_end">node["blocks"].send("go");</on></sequence></step></sequence>"#,
        "4s expect said 1.3\n4s expect said 2.1\n4s expect said * 6 times\n4s expect heard blocks sequence_end 1 times",
    );
}

#[test]
fn a_reload_stays_in_the_step_and_keeps_its_time() {
    let content = |words| {
        format!(
            r#"<sequence id="show"><step id="a" dur="1"/><step id="b" dur="2"><on at="1">print("{words}");</on></step>
               <step id="c"/></sequence>"#
        )
    };
    passes_with(
        &[("next.xml", &format!("<scene>{}</scene>", content("new")))],
        &content("old"),
        "90 reload next.xml\n91 expect show:step == b\n91 expect a:disabled == true\n119 expect said * 0 times
         120 expect said new 1 times\n179 expect show:step == b\n180 expect show:step == c",
    );
}

#[test]
fn a_saved_duration_holds_for_the_step_that_is_running() {
    let content = |dur| {
        format!(r#"<sequence id="show"><step id="a" dur="{dur}"/><step id="b" dur="1"/><step id="c"/></sequence>"#)
    };
    for (dur, end) in [(4.0, 240), (0.5, 60)] {
        passes_with(
            &[("next.xml", &format!("<scene>{}</scene>", content(dur)))],
            &content(2.0),
            &format!("60 reload next.xml\n{} expect show:step == b\n{} expect show:step == b", end + 1, end + 55),
        );
    }
}

#[test]
fn rows_are_shuffled_from_the_seed_and_each_comes_once() {
    let scene = r#"<scene><data id="trials" href="trials.csv"/><sequence id="loop" rows="trials" order="random">
        <step dur="0.1"><on message="step_end">print(me.parent.letter);</on></step></sequence></scene>"#;
    let folder = Folder::with(&[("scene.xml", scene), ("trials.csv", "letter\na\nb\nc\nd\ne\nf\ng\nh\n")]);
    let order = |seed: u32| -> Vec<String> {
        let trace = folder.run(&format!("simulate scene.xml --frames 60 --seed {seed}")).succeeds();
        let lines = trace.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        lines.filter(|line| line["kind"] == "console").map(|line| line["value"].as_str().unwrap().into()).collect()
    };
    let mut first = order(1);
    assert!(first == order(1) && first != order(2));
    first.sort();
    assert_eq!(first.concat(), "abcdefgh");
}

#[test_needs(egl)]
fn opacity_multiplies_down_the_tree() {
    let card = |outer, inner, alpha| {
        let card = format!("<plane size='8' color='0 0 0 {alpha}' emission='red' specular='black'/>");
        shoot(&studio(), &format!("<node opacity='{outer}'><node opacity='{inner}'>{card}</node></node>")).at(0.0, 0.0)
    };
    assert_eq!(card(0.5, 0.5, 1.0), card(1.0, 1.0, 0.25));
    assert_ne!(card(0.5, 0.5, 1.0), card(1.0, 0.5, 1.0));
    assert_eq!(card(0.0, 1.0, 1.0), shoot(&studio(), "").at(0.0, 0.0));
}
