//! Typical slips. `‸` marks where the first message must point; a snapshot holds its words.

use crate::support::Folder;

const MARK: char = '‸';

/// Runs `command` among `files`, one of which holds the mark.
#[track_caller]
fn check(name: &str, command: &str, files: &[(&str, &str)]) {
    let folder = Folder::with(&[]);
    files.iter().for_each(|(file, text)| folder.write(file, text.replace(MARK, "")));
    let (file, before) = files.iter().find_map(|(file, text)| Some((file, text.split_once(MARK)?.0))).unwrap();
    let place = format!(
        "{file}:{}:{}\n",
        before.split('\n').count(),
        before.split('\n').next_back().unwrap().chars().count() + 1
    );
    let said = folder.run(command).stderr;
    assert!(said.split("--> ").nth(1).is_some_and(|first| first.starts_with(&place)), "expected {place}{said}");
    assert!(said.contains("help: "), "{said}");
    insta::assert_snapshot!(name, said.trim_end());
}

macro_rules! slips {
    ($($name:ident: $content:literal $(, $file:literal = $text:literal)*;)*) => {$(
        #[test]
        fn $name() {
            let scene = concat!("<scene>\n  ", $content, "\n</scene>\n");
            let files = [("scene.xml", scene), $(($file, $text)),*];
            let cues = if files.iter().any(|(file, _)| *file == "scene.cues") { "--cues scene.cues" } else { "scene.xml" };
            check(stringify!($name), &format!("simulate --quiet {cues}"), &files);
        }
    )*};
}

slips! {
    misspelt_element: r#"<node><‸spere/></node>"#;
    misspelt_attribute: r#"<sphere ‸radious="1"/>"#;
    attribute_cut_short: r#"<cylinder ‸radius="2"/>"#;
    misspelt_choice: r#"<node pick="‸shap"/>"#;
    misspelt_colour: r#"<node color="‸golde"/>"#;
    misspelt_constant: r#"<set id="count" value="3"/><node position="0 ‸{#cuont} 0"/>"#;
    misspelt_function: r#"<sphere radius="(1 + ‸sqr(2))"/>"#;
    misspelt_target: r##"<node id="lamp"/><initializationScript><command><action><send_message value="on"/><target value="‸#lmap"/></action></command></initializationScript>"##;
    misspelt_variable: r#"<scalar id="score"/><text value="‸Score: {$root:scroe}"/>"#;
    misspelt_host: r#"<host id="synth" address="9001"/><initializationScript><command><action><send_message_udp value="/a"/><target type="single_host" value="‸snyth"/></action></command></initializationScript>"#;
    misspelt_key: r#"<on key="‸spcae">print(1);</on>"#;
    misspelt_include: r#"<include href="‸prat.inc"/>"#, "part.inc" = "<box/>";
    misspelt_closing_tag: r#"<node></‸nod>"#;
    missing_hash_in_a_constant: r#"<repeat id="i" end="3"><node id="lamp‸{i}"/></repeat>"#;
    missing_hash_in_a_use: r#"<template id="lamp"/><use href="‸lamp"/>"#;
    missing_hash_in_a_colour: r#"<node color="‸ff8800"/>"#;
    missing_braces: r#"<set id="n" value="1"/><sphere radius="(2 * ‸n)"/>"#;
    missing_attribute: r#"<‸host id="synth"/>"#;
    missing_port: r#"<host id="synth" address="‸localhost"/>"#;
    missing_trigger: r#"<script><‸command><action><exit/></action></command></script>"#;
    missing_quotes: r#"<sphere radius=‸1/>"#;
    missing_closing_quote: "<node id=‸\"a>\n    <sphere radius=\"1\"/>\n  </node>";
    missing_equals: r#"<sphere ‸radius "1"/>"#;
    missing_parenthesis: r#"<sphere radius="‸(1 + sin(30)"/>"#;
    unclosed_shape: "<node>\n    <‸box size=\"1\">\n  </node>";
    unclosed_inner_node: "<node id=\"a\">\n    <‸node id=\"b\">\n      <box/>\n  </node>";
    unclosed_tag: "<‸sphere radius=\"1\"\n  <box/>";
    unclosed_comment: "‸<!-- to do\n  <box/>";
    unclosed_script: "<‸on key=\"a\">print(1);";
    typographic_quote: r#"<node id=‸“lamp”/>"#;
    typographic_closing_quote: "<node id=\"lamp‸”>\n    <box size=\"1\"/>\n  </node>";
    decimal_comma: r#"<sphere radius="‸1,5"/>"#;
    decimal_comma_in_a_vector: r#"<node position="‸0 1,5 2.5"/>"#;
    too_few_numbers: r#"<node position="‸1 2"/>"#;
    a_unit: r#"<sphere radius="‸50cm"/>"#;
    a_negative_size: r#"<sphere radius="‸-1"/>"#;
    a_wrong_boolean: r#"<node displayed="‸flase"/>"#;
    position_on_a_shape: r#"<box ‸position="1 0 0"/>"#;
    an_element_out_of_place: r#"<node><‸command/></node>"#;
    stray_text: r#"<node>‸box size="2"/></node>"#;
    a_vertex_counted_from_zero: r#"<subdivision><vertexCoordinate point="0 0 0 1 0 0 0 1 0"/><tabface><face>‸0 1 2</face></tabface></subdivision>"#;
    a_circular_include: r#"<include href="part.inc"/>"#, "part.inc" = r#"<include href="‸scene.xml"/>"#;
    a_slip_in_a_repeat_in_an_include: r#"<include href="part.inc"/>"#, "part.inc" = "<repeat id=\"i\" end=\"9\">\n  <sphere radius=\"‸(3 - {#i})\"/>\n</repeat>";
    rhai_syntax_inside_an_included_file: r#"<include href="part.inc"/>"#, "part.inc" = "<on key=\"a\">\n  let a = 1 &lt; 2 ‸let b = 2;\n</on>";
    rhai_typographic_quote: r#"<on key="a">print(‸“hi”);</on>"#;
    rhai_pasted_space: "<on key=\"a\">let‸\u{a0}a = 1;</on>";
    rhai_assignment_through_a_call: r#"<on key="a">me.‸part("label").value = "hi";</on>"#;
    rhai_misspelt_property: r#"<on at="0">me.‸postion = vec3(1, 0, 0);</on>"#;
    rhai_misspelt_function: r#"<on at="0">‸craete("coin");</on>"#;
    rhai_variable_without_me: r#"<scalar id="score"/><on at="0">‸score += 1;</on>"#;
    rhai_fault_inside_a_function_in_a_file: r#"<rhai href="tools.rhai"/><on at="0">first([]);</on>"#, "tools.rhai" = "fn first(items) {\n    items[‸0]\n}";
    cue_with_no_frame: "<box/>", "scene.cues" = "‸press left";
    cue_misspelt: "<box/>", "scene.cues" = "1 ‸clik left";
    cue_with_one_equals: "<box/>", "scene.cues" = "1 expect root:x ‸= 0";
}
