//! Scenes and scripts that are spread over several files and `<rhai>` elements.

use crate::support::{passes, passes_with};

#[test]
fn an_included_scene_gives_its_content_and_its_settings_are_reported() {
    passes_with(
        &[("part.xml", "<scene background='red'><node id='lamp' position='1 2 3'/></scene>")],
        "<node position='1 0 0'><include href='part.xml'/></node>",
        "0 expect lamp:world_position == 2 2 3\n0 expect warned \"`background` has no effect on an included\" 1 times",
    );
}

const BELLS: &str = "<scene><rhai>const BASE = 21; fn twice(n) { n * 2 }</rhai>
    <template id='bell'><on message='ring'>print(twice(BASE));</on></template></scene>";

#[test]
fn a_copy_from_another_file_brings_that_files_rhai_once() {
    let copies = "<use href='bells.xml:#bell'/><use href='bells.xml:#bell'/>";
    for rest in ["", "<include href='bells.xml'/>"] {
        passes_with(&[("bells.xml", BELLS)], &format!("{copies}{rest}"), "1 receive ring\n1 expect said 42 2 times");
    }
    passes_with(
        &[("bells.xml", BELLS)],
        &format!("<rhai>fn twice(n) {{ 7 }}</rhai>{copies}"),
        "1 receive ring\n1 expect said 7 2 times\n1 expect warned \"scene.xml:2:10: the function `twice` is defined twice\"",
    );
}

#[test]
fn only_a_function_with_the_same_number_of_parameters_overrides_another() {
    passes(
        "<rhai>fn f() { 1 } fn f(a) { 2 }</rhai><rhai>fn f(a, b) { 3 }</rhai><on at='0'>print(f() + f(0));</on>",
        "0 expect said 3",
    );
    passes("<rhai>fn f() { 1 }</rhai><rhai>fn f() { 2 }</rhai>", "0 expect warned \"defined twice\" 1 times");
}

#[test]
fn a_fault_is_placed_in_the_script_that_holds_it() {
    let libraries = "<rhai>fn level(list) {\nlist[5] }\nconst PICK = |list| {\nlist[6] };</rhai>
        <rhai>fn level(a, b) {\na + b }\nfn ask() {\nact(\"execute_message\", #{ value: \"x\", target: \"nobody\" }); }</rhai>\n";
    for (handler, line) in [
        ("level([1]);", 3),
        ("PICK.call([1]);", 5),
        ("ask();", 9),
        ("fn level(a, b, c) { 0 }\nlevel([1]);", 3),
        ("\n[1][2];", 11),
    ] {
        passes(&format!("{libraries}<on at='0'>{handler}</on>"), &format!("0 expect warned \"scene.xml:{line}:\""));
    }
}
