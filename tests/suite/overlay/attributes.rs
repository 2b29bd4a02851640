//! Each attribute that widgets share has the same effect on each of them.

use crate::pictures::studio;
use crate::support::hangs_on;

const LONG: &str = "Some words that are wider than any widget would be by itself";
/// Attributes, of which the first is under test, and cues. The key `k` prints how much wider `it` is than a plain twin.
type Case = (&'static str, &'static str);

const OF_NODES: [Case; 3] = [
    ("displayed='false'", "1 expect it:bounds == 0 0 0 0 0 0"),
    ("disabled='true'", "1 key j\n1 expect said j 0 times"),
    ("state='open'", "1 expect it:state == open"),
];
const PLACING: [Case; 4] = [
    ("anchor='bottom_right'", "1 expect it:bounds[4] == 800 within 0.01\n1 expect it:bounds[5] == 800 within 0.01"),
    ("margin='30 40'", "1 expect it:bounds[1] == 46\n1 expect it:bounds[2] == 56"),
    ("width='25%'", "1 expect it:bounds[4] == 208"),
    ("height='300'", "1 expect it:bounds[5] == 316"),
];
const FONTS: [Case; 2] =
    [("size='20'", "1 key k\n1 expect said wider"), ("font='FOLDER/wide.ttf'", "1 key k\n1 expect said wider")];
const LOCKED: Case = ("interactable='false'", "1 key tab\n1 expect probe:focused == false");

/// `widget` is an element with `ATTRIBUTES`, and the widget that shows its words has the id `probe`.
fn check(widget: &str, cases: &[&[Case]]) {
    let folder = studio();
    folder.write("wide.ttf", epaint_default_fonts::HACK_REGULAR);
    let probe = if widget.contains("'probe'") { "probe" } else { "it" };
    let widget = widget.replace("WORDS", &format!("{LONG}<on key='j'>print(\"j\");</on>"));
    let in_overlay = |it: String| if it.starts_with("<overlay") { it } else { format!("<overlay>{it}</overlay>") };
    for (attributes, cues) in cases.concat() {
        let scene = format!(
            r#"<scene>{}{}<on key="k">if node["{probe}"].bounds[3] > node["plain"].bounds[3] + 40 {{ print("wider"); }}</on></scene>"#,
            in_overlay(widget.replace("ATTRIBUTES", &format!("{attributes} id='it'"))),
            in_overlay(
                widget
                    .replace("'probe'", "'plain'")
                    .replace("ATTRIBUTES", if probe == "it" { "id='plain'" } else { "" })
            )
            .replace("<on key='j'>print(\"j\");</on>", ""),
        );
        let scene = scene.replace("FOLDER", &folder.path("").to_string_lossy());
        hangs_on(attributes.split('=').next().unwrap(), &scene, &cues.replace("probe", probe));
    }
}

fn check_control(name: &str, required: &str) {
    let control: [Case; 2] = [LOCKED, ("autofocus='true'", "0 expect it:focused == true")];
    check(&format!("<{name} ATTRIBUTES {required}>WORDS</{name}>"), &[&OF_NODES, &PLACING, &FONTS, &control]);
    check_label(name, required);
}

fn check_label(name: &str, required: &str) {
    let scene = format!(
        "<scene><scalar id='n' value='2'/><overlay><{name} id='it' label='{LONG} ({{$root:n}} * 2)' {required}/></overlay></scene>"
    );
    hangs_on(
        "label",
        &scene,
        &format!("1 assign root n 3\n1 expect it:label == \"{LONG} 6\"\n1 expect it:bounds[4] > 400"),
    );
}

#[test]
fn on_an_overlay() {
    check("<overlay ATTRIBUTES><button id='probe'>WORDS</button></overlay>", &[&OF_NODES, &FONTS, &[LOCKED]]);
}

#[test]
fn on_a_panel() {
    check("<panel ATTRIBUTES><button id='probe'>WORDS</button></panel>", &[&OF_NODES, &PLACING, &FONTS, &[LOCKED]]);
}

#[test]
fn on_a_label() {
    check("<label ATTRIBUTES>WORDS</label>", &[&OF_NODES, &PLACING, &FONTS]);
}

#[test]
fn on_a_picture() {
    let picture = r#"<picture ATTRIBUTES href='FOLDER/flag.png'><on key='j'>print("j");</on></picture>"#;
    check(picture, &[&OF_NODES, &PLACING]);
}

#[test]
fn on_a_plot() {
    check("<plot ATTRIBUTES for='root:x'>WORDS</plot>", &[&OF_NODES, &PLACING, &FONTS]);
    check_label("plot", "for='root:x'");
}

#[test]
fn on_a_button() {
    check_control("button", "");
}

#[test]
fn on_a_toggle() {
    check_control("toggle", "");
}

#[test]
fn on_a_slider() {
    check_control("slider", "");
}

#[test]
fn on_a_field() {
    check_control("field", "");
}

#[test]
fn on_a_choice() {
    check_control("choice", "options='a b'");
}
