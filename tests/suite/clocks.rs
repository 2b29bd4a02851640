//! `<clock>`, `<hours>` and the curves of `ease`.

use crate::support::{Folder, hangs_on, passes, passes_with};

#[test]
fn a_clock_has_a_rate_or_a_tempo_a_start_and_a_switch() {
    hangs_on(
        "rate time bpm running",
        "<scene><clock id='a' rate='3' time='10'/><clock id='b' bpm='30'/><clock id='c' running='false'/></scene>",
        "60 expect a:time == 13\n60 expect a:bpm == 180\n60 expect b:time == 0.5\n60 expect c:time == 0",
    );
}

#[test]
fn a_handler_or_an_animation_names_its_own_clock() {
    let clock = "<clock id='fast' rate='4'/>";
    hangs_on(
        "clock",
        &format!("<scene>{clock}<on at='1' clock='fast'>after(1, \"ring\"); print(event.time);</on></scene>"),
        "15 expect said 0.25\n29 expect heard root ring 0 times\n30 expect heard root ring",
    );
    hangs_on(
        "clock",
        &format!(
            "<scene>{clock}<node id='it'><animate attribute='x' to='8' begin='1' dur='2' clock='fast'/></node></scene>"
        ),
        "30 expect it:x == 4",
    );
}

#[test]
fn a_change_of_rate_keeps_the_phase_and_each_tick_has_its_exact_time() {
    passes(
        r#"<clock id="beat" bpm="100"/><on every="1" clock="beat">print(event.time);</on>"#,
        "45 receive /node/beat/bpm 70\n2s expect said 0.6\n2s expect said 1.39286\n2s expect said * 2 times",
    );
}

#[test]
fn a_jump_runs_none_of_the_timers_that_it_skips_and_a_jump_back_runs_them_again() {
    passes(
        r#"<clock id="show"/><node clock="show"><on at="5">print("five");</on><on every="2">print(node["show"].time.round());</on></node>"#,
        "10 receive /node/show/time 9.5\n50 expect said 10\n50 expect said * 1 times
         60 receive /node/show/time 4.5\n100 expect said five 1 times",
    );
}

#[test]
fn a_clock_keeps_its_time_through_a_reload() {
    let content = r#"<clock id="beat" rate="2"/><on every="1" clock="beat">print(frame);</on>"#;
    passes_with(
        &[("next.xml", &format!("<scene>{content}<node/></scene>"))],
        content,
        "40 reload next.xml\n60 expect beat:time == 2\n60 expect said 60\n60 expect said * 2 times",
    );
}

/// The script adds up the beats by itself, as whole numbers.
#[test]
fn an_hour_of_tempo_changes_leaves_no_drift() {
    passes(
        r#"<clock id="beat" bpm="120"/><scalar id="sum" type="int"/><scalar id="tempo" type="int" value="120"/>
           <scalar id="ticks" type="int"/><on every="64" clock="beat">me.ticks += 1;</on>
           <on every="60">me.sum += me.tempo; me.tempo = rand(41, 199).to_int(); node["beat"].bpm = me.tempo;</on>
           <on at="3600">let drift = node["beat"].time - me.sum; print(drift.abs() < 1e-9 && me.ticks == me.sum / 64);</on>"#,
        "3600s expect said true",
    );
}

#[test]
fn hours_may_span_midnight_and_keep_to_their_days_and_zone() {
    // These are Friday 1 January 2027 at 21:00 and 23:00, and Saturday at 01:00, 03:00 and 23:00, in Tokyo.
    hangs_on(
        "timezone from to days",
        "<scene timezone='Asia/Tokyo'><hours id='party' from='22:00' to='02:00' days='fri'/></scene>",
        "1 clock 1798804800\n1 expect root:party == false\n2 clock 1798812000\n2 expect root:party == true
         3 clock 1798819200\n3 expect root:party == true\n4 clock 1798826400\n4 expect root:party == false
         5 clock 1798898400\n5 expect root:party == false",
    );
}

#[test]
fn local_time_is_in_the_zone_that_a_recording_kept() {
    passes(
        r#"<on key="k">let t = local_time(); print(`${t.year}-${t.month}-${t.day} ${t.weekday} ${t.hour}:${t.minute}:${t.second}`);</on>"#,
        "1 clock 1798804805\n1 key k\n1 expect said \"2027-1-1 5 12:0:5\"
         2 zone Asia/Kolkata\n2 key k\n2 expect said \"2027-1-1 5 17:30:5\"",
    );
}

#[test]
fn a_wrong_zone_time_day_or_clock_is_shown_at_its_line() {
    for (scene, words) in [
        ("<scene\ntimezone='Europe/Pariss'/>", "Europe/Paris`"),
        ("<scene>\n<hours id='open' from='25:00'/></scene>", "25:00"),
        ("<scene>\n<hours id='open' days='mon-fry'/></scene>", "fry"),
        ("<scene><clock id='tempo'/>\n<node clock='tmepo'/></scene>", "did you mean `tempo`?"),
    ] {
        let said = Folder::with(&[("scene.xml", scene)]).run("check scene.xml --strict").fails_saying(1, words);
        assert!(said.contains("scene.xml:2:"), "{said}");
    }
}

#[test]
fn each_ease_has_its_usual_value_a_quarter_of_the_way() {
    for (ease, expected) in [
        ("step", 0.0),
        ("in_quad", 0.0625),
        ("out_quad", 0.4375),
        ("in_out_cubic", 0.0625),
        ("in_sine", 0.0761),
        ("out_expo", 0.8232),
        ("in_back", -0.0641),
        ("out_elastic", 0.9116),
        ("out_bounce", 0.4727),
    ] {
        passes(
            &format!("<node id='it'><animate attribute='x' from='0' to='1' dur='1' ease='{ease}'/></node>"),
            &format!("15 expect it:x == {expected} within 0.001\n60 expect it:x == 1"),
        );
    }
}
