//! Files as people really write and save them.

use crate::support::{Folder, passes};

const SCENE: &str = "<?xml version=\"1.0\"?>\n<!DOCTYPE scene [\n<!ENTITY drink \"café\">\n]>\n<scene>\n<on\nkey=\"é\">\n// greet\nprint(\"&drink; à 2\");\n</on>\n</scene>\n";
const CUES: &str = "# déjà vu\n1 key é\n1 expect said \"café à 2\" 1 times\n";

#[test]
fn every_encoding_and_line_ending_means_the_same() {
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.chars().map(|character| character as u8).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let folder = Folder::with(&[]);
    for (number, encode) in encodings.into_iter().enumerate() {
        for (name, ending) in [("lf", "\n"), ("crlf", "\r\n"), ("cr", "\r")] {
            folder.write(&format!("{name}{number}.xml"), encode(&SCENE.replace('\n', ending)));
            folder.write(&format!("{name}{number}.cues"), encode(CUES.replace('\n', ending).trim_end()));
        }
    }
    assert!(folder.run("test").succeeds().ends_with("15 passed, 0 failed\n"));
}

#[test]
fn names_may_be_in_any_letter_case() {
    passes(
        r#"<NODE Id="n" POSITION="(1, 2, 3)" Displayed="Yes" Pick="SHAPE"><Box/><TouchSENSOR/><On KEY="Space">print("a");</ON></node>"#,
        "1 KEY SPACE\n1 Expect Said a\n1 expect n:position == 1 2 3",
    );
}

#[test]
fn script_text_needs_no_escaping_but_may_have_it() {
    passes(
        r#"<on at="0">if 1 < 2 && 3 &gt; 2 { print("<b>&amp;</b>"); } <!-- print("no"); --> <![CDATA[ print("</on>&amp;"); ]]></on>"#,
        "0 expect said <b>&</b>\n0 expect said </on>&amp;\n0 expect said no 0 times",
    );
}

#[test]
fn strict_checking_reports_what_is_only_tolerated() {
    let sloppy = "<!-- a -- b -->\n<node id=\"a < b & c\"state=\"x\"><rhai xlink:href=\"f.rhai\"/></NODE>\n<node/>";
    let folder = Folder::with(&[("s.xml", sloppy), ("f.rhai", "")]);
    assert_eq!(folder.run("check s.xml").succeeds(), "0 errors, 0 warnings\n");
    let strict = folder.run("check s.xml --strict --format json");
    let places: Vec<_> = strict
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["line"].as_u64().unwrap(), it["column"].as_u64().unwrap()))
        .collect();
    assert_eq!((strict.status, &places[..]), (Some(1), &[(1, 1), (2, 13), (2, 21), (2, 37), (2, 60), (3, 2)][..]));
}

#[test]
fn a_path_is_tried_beside_its_file_and_then_from_the_working_folder() {
    let folder = Folder::with(&[
        ("show/s.xml", r#"<scene><include href="part (1).inc"/><include href="common\b.inc"/></scene>"#),
        ("show/part (1).inc", r#"<node id="beside"/>"#),
        ("part (1).inc", "<broken"),
        ("common/b.inc", r#"<node id="shared"/>"#),
    ]);
    let dump = folder.run("simulate show/s.xml --quiet --dump -").json();
    assert_eq!(dump["nodes"].as_object().unwrap().keys().collect::<Vec<_>>(), ["root", "beside", "shared"]);
}
