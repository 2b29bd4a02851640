//! What the pointer and the keys do to controls, and what `for` does.

use crate::support::passes;

/// Checks cues on widgets in front of a wall, in a scene that prints each key that it gets.
#[track_caller]
fn passes_on(widgets: &str, cues: &str) {
    let rest = r#"<scalar id='n' type='int' value='3'/><scalar id='name' type='string'/><scalar id='on' type='bool'/><log id='rows'/>
        <node id='wall'><plane size='100'/></node><on key='any'>print(`scene ${event.key}`);</on>"#;
    passes(&format!("{rest}<overlay>{widgets}</overlay>"), cues);
}

#[test]
fn a_button_is_pressed_only_by_a_click_that_ends_on_it_and_holds_its_property_meanwhile() {
    passes_on(
        "<button id='b' for='root:on'>Go</button><label id='l'>Words</label>",
        "1 aim b\n1 press left\n1 expect root:on == true\n1 expect b:hovered == true\n1 expect wall:hovered == false
         2 move 700 700\n2 release left\n2 expect root:on == false\n2 expect heard b press 0 times
         3 aim b\n3 click right\n5 click left\n6 expect heard b press 1 times\n6 expect heard wall sensor-mouse-catch 0 times
         7 keydown space\n7 keydown space\n7 expect root:on == true\n8 keyup space\n8 expect root:on == false\n8 expect heard b press 2 times
         9 aim l\n9 click left\n10 expect heard wall sensor-mouse-catch 1 times\n10 expect b:focused == false",
    );
}

#[test]
fn a_slider_follows_a_drag_past_its_ends_and_stops_at_its_steps() {
    passes_on(
        "<slider id='s' min='-1' max='2' step='0.1' value='1'/>",
        "0 expect s:value == 1\n1 aim s\n1 press left\n1 expect s:value == 0.5\n2 move 790 500\n2 expect s:value == 2
         3 move -50 0\n3 release left\n3 expect s:value == -1\n4 key right\n4 key up\n4 key page_up\n4 expect s:value == 0.2 within 0
         5 key end\n5 key left\n5 expect s:value == 1.9 within 0\n5 key x\n5 expect said \"scene *\" 1 times",
    );
}

#[test]
fn controls_start_at_their_values_and_a_choice_takes_a_click_on_an_option() {
    passes_on(
        "<choice id='c' options='Not at all, A little, Very' value='Very' direction='column'/><toggle id='t' value='true'/><field id='f' value='p(1)'/>",
        r#"0 expect c:value == Very
           0 expect f:value == p(1)
           0 expect c:bounds[5] > 120
           1 aim c
           1 click left
           2 expect c:value == "A little"
           3 key up
           3 key up
           3 expect c:value == "Not at all"
           4 aim t
           4 click left
           5 expect t:value == false"#,
    );
}

#[test]
fn for_ties_each_control_to_its_property_both_ways() {
    passes_on(
        "<slider id='s' max='10' for='root:n'/><choice id='c' options='2 3 4' for='root:n'/><toggle id='t' for='wall:displayed'/>
         <field id='f' for='root:name'/><slider id='green' for='wall:color[2]'/><label id='l'>{$root:n} {$root:name}</label>",
        r#"0 expect s:value == 3
           0 expect t:value == true
           1 key tab
           1 key right
           1 expect c:value == "4"
           2 key tab
           2 key home
           2 expect s:value == 2
           3 key tab
           3 key enter
           3 expect wall:displayed == false
           4 key tab
           4 type ab
           4 expect l:value == "2 ab"
           5 receive /node/root/name other
           5 receive /node/green/value 0.25
           5 expect f:value == other
           5 expect wall:color[2] == 0.25"#,
    );
}

#[test]
fn a_field_sets_a_number_only_when_it_is_whole_and_goes_back_if_it_is_none() {
    passes_on(
        "<field id='f' for='wall:x' autofocus='true'/>",
        r#"1 type -1.
           1 expect wall:x == 0
           2 type 50
           2 key enter
           2 expect wall:x == -1.5
           3 type oops
           3 key escape
           3 expect f:value == "-1.5"
           3 expect warned "`f`""#,
    );
}

#[test]
fn tab_skips_what_is_hidden_or_locked_and_a_click_leaves_the_scene_its_own_keys() {
    passes_on(
        r#"<button id='a'/><button displayed='false'/><button interactable='false'/><button id='b'><on key='space'>print("own");</on></button>"#,
        "1 key tab\n1 key tab\n1 expect b:focused == true\n2 modifiers 1\n2 key tab\n2 modifiers 0\n2 expect a:focused == true
         3 key space\n3 expect heard a press 1 times\n4 key up\n4 expect b:focused == true\n5 key escape\n5 key enter
         5 expect said \"scene *\" 1 times\n6 aim a\n6 click left\n8 key space\n8 expect said own 1 times\n8 expect heard a press 2 times",
    );
}

#[test]
fn a_key_that_is_held_turns_only_one_page() {
    passes(
        r#"<sequence id='pages'><repeat id='i' end='3'><step id='page{#i}'>
             <overlay><button autofocus='true'><on message='press'>node["pages"].send("go");</on></button></overlay></step></repeat></sequence>"#,
        "1 keydown enter\n2 keydown enter\n3 keydown enter\n3 expect pages:step == page2\n4 keyup enter\n4 key enter\n4 expect pages:step == page3",
    );
}

#[test]
fn a_field_edits_by_grapheme_and_by_word() {
    for (keys, left) in [
        ("key backspace", "one two "),
        ("key left; key left; key delete", "one twoe\u{308}"),
        ("modifiers 2; key backspace; key backspace", "one "),
        ("key home; modifiers 3; key right; modifiers 0; type 1", "1 two e\u{308}"),
        ("modifiers 1; key home; modifiers 0; key left; type _", "_one two e\u{308}"),
        ("modifiers 2; key a; key z; modifiers 0; paste \"a\\u{9}b\\u{d}\\u{a}c\\u{a}\"", "a b c"),
        ("modifiers 6; key @", "one two e\u{308}@"),
        ("move 76 40; press left; release left; press left; release left; type 2", "one 2 e\u{308}"),
        ("move 0 0; move 30 40; press left; move 66 300; release left; key delete", "two e\u{308}"),
        // The mark makes the line run from right to left.
        ("assign f value \"\\u{200f}12\"; key right; key backspace", "\u{200f}2"),
    ] {
        let cues = format!("1 key end\n1 {}\n1 expect f:value == \"{left}\"", keys.replace("; ", "\n1 "));
        passes_on(
            "<field id='f' autofocus='true' value='one two e\u{308}'/>",
            &format!("{cues}\n1 expect said * 0 times"),
        );
    }
}

#[test]
fn what_is_typed_stays_text_in_labels_logs_and_messages() {
    passes_on(
        r#"<field id='f' autofocus='true'><on message='submit'>log("rows", event.args[0]); print(type_of(event.args[0])); me.value = "";</on></field>
           <label id='l'>({$f:value})</label>"#,
        r#"1 type "{$root:n} (1+1)"
           1 expect l:value == "({$root:n} (1+1))"
           2 key enter
           2 type =1+1
           2 key enter
           2 type 007
           2 key enter
           2 expect logged rows "{$root:n} (1+1)"
           2 expect logged rows '=1+1
           2 expect logged rows "007"
           2 expect said string 3 times"#,
    );
}

#[test]
fn a_field_refuses_more_than_it_holds_and_keeps_what_it_has() {
    let cues = format!(
        "1 type a\n1 paste {}\n1 expect f:value == a\n1 expect warned \"10000 characters\"",
        "b".repeat(10_000)
    );
    passes_on("<field id='f' autofocus='true'/>", &cues);
}

#[test]
fn a_value_from_outside_stays_within_its_control_but_a_tied_property_need_not() {
    passes_on(
        r"<slider id='s' min='40' max='240' step='5' for='root:n'/><slider id='big' max='4' for='wall:scale'/>
          <choice id='c' options='No, Yes\, often'/><choice id='d' options='1、2'/>",
        r#"0 expect s:value == 3
           1 receive /node/s/value 999
           1 expect root:n == 240
           2 receive /node/s/value 62
           2 receive /node/big/value 2
           2 expect root:n == 60
           2 expect wall:scale == 2 2 2
           3 assign c value "Yes, often"
           3 assign c value Maybe
           3 receive /node/d/value 2.0
           3 expect c:value == "Yes, often"
           3 expect d:value == "2"
           3 expect warned "none of the options" 1 times"#,
    );
}

#[test]
fn a_script_can_give_the_focus_scroll_to_the_end_and_reset_a_form() {
    passes_on(
        "<panel id='form' height='100' gap='0'><field id='f' value='a'/><choice id='c' options='x y'/><slider for='root:n'/><label id='end'/></panel>",
        "1 receive /node/f/send focus\n2 type b\n2 assign c value y\n2 assign root n 1\n2 assign form scroll 1e6\n2 expect f:value == b
         2 expect end:bounds[5] == 116\n3 assign end height 500\n3 expect end:bounds[5] == 116\n3 expect end:bounds[4] == 246.4
         4 receive /node/form/send reset\n4 expect f:value == a\n4 expect c:value == \"\"\n4 expect root:n == 1\n4 expect f:bounds[2] == 16",
    );
}
