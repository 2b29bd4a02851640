//! The server as an editor sees it, less the pipes. In a file's text, `‸` is the cursor.

use proptest::prelude::*;
use tempfile::TempDir;
use url::Url;

use super::document::Document;
use super::*;

struct Editor {
    folder: TempDir,
    server: Server,
    /// The file that was last typed in, and the cursor there.
    current: (Document, usize),
}

impl Editor {
    /// These files are on the disk.
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            crate::playback::make_folder_of(&path).and_then(|()| std::fs::write(&path, text)).unwrap();
        }
        Self { folder, server: Server::new(None), current: (Document::new(String::new(), "".into(), String::new()), 0) }
    }

    fn typing(&mut self, name: &str, marked: &str) -> &mut Self {
        let (path, text) = (self.folder.path().join(name), marked.replace('‸', ""));
        let uri = String::from(Url::from_file_path(&path).unwrap());
        self.tell("didOpen", json!({ "textDocument": { "uri": uri, "text": text.replace('\n', "\r\n") } }));
        self.current = (Document::new(uri, path, text), marked.find('‸').unwrap_or(0));
        self
    }

    fn tell(&mut self, method: &str, params: Json) {
        self.server.take(&Notification::new(format!("textDocument/{method}"), params));
    }

    fn ask(&mut self, method: &str) -> Json {
        let (document, cursor) = &self.current;
        let range = document.range(&(*cursor..*cursor));
        let params = json!({ "textDocument": { "uri": document.uri }, "position": range["start"], "range": range });
        self.server.answer(&format!("textDocument/{method}"), &params).unwrap()
    }

    /// Each file's diagnostics, as lines of `FILE:LINE:COLUMN MESSAGE`. A file that has none has only its name.
    fn problems(&mut self) -> String {
        let mut lines = Vec::new();
        for file in self.server.checker.check(&mut self.server.workspace) {
            let all = file["diagnostics"].as_array().unwrap();
            lines.extend(all.is_empty().then(|| file_name(&file["uri"]).into()));
            lines.extend(
                all.iter().map(|it| format!("{} {}", place(&file["uri"], it), it["message"].as_str().unwrap())),
            );
        }
        lines.join("\n")
    }

    fn places(&mut self, method: &str) -> String {
        Vec::from_iter(self.ask(method).as_array().unwrap().iter().map(|it| place(&it["uri"], it))).join(" ")
    }

    fn applied(&self, edits: &[Json]) -> String {
        let (document, mut text) = (&self.current.0, self.current.0.text.clone());
        for edit in edits.iter().rev() {
            text.replace_range(document.offsets_of(&edit["range"]).unwrap(), edit["newText"].as_str().unwrap());
        }
        text
    }

    /// The text once this offer has been taken, if it is among them.
    fn completing(&mut self, label: &str) -> Option<String> {
        let offers = self.ask("completion");
        let offer = offers["items"].as_array()?.iter().find(|item| item["label"] == label)?;
        Some(self.applied(&[offer["textEdit"].clone()]))
    }
}

fn file_name(uri: &Json) -> &str {
    uri.as_str().unwrap().rsplit('/').next().unwrap()
}

fn place(uri: &Json, holder: &Json) -> String {
    let start = &holder["range"]["start"];
    format!("{}:{}:{}", file_name(uri), start["line"], start["character"])
}

#[test]
fn diagnostics_follow_the_editors_text_and_go_when_it_is_mended_or_closed() {
    let mut editor = Editor::with(&[("scene.xml", "<scene/>")]);
    let said =
        editor.typing("scene.xml", "<scene>\n<!-- é😀 --><spere/>\n<on key='a'>prnt(1);</on></scene>").problems();
    assert!(
        said.starts_with("scene.xml:1:13 unknown element `<spere>`")
            && said.contains("scene.xml:2:12 there is no function"),
        "{said}"
    );
    let uri = editor.current.0.uri.clone();
    let change = json!({ "range": { "start": { "line": 1, "character": 15 }, "end": { "line": 2, "character": 25 } }, "text": "here/>" });
    editor.tell("didChange", json!({ "textDocument": { "uri": uri }, "contentChanges": [change] }));
    assert_eq!(editor.problems(), "scene.xml");
    assert!(editor.typing("scene.xml", "<scene><node").problems().starts_with("scene.xml:0:"));
    editor.tell("didClose", json!({ "textDocument": { "uri": uri } }));
    assert_eq!(editor.problems(), "scene.xml");
    assert_eq!(editor.typing("pom.xml", "<project><what/></project>").problems(), "");
}

#[test]
fn an_included_file_is_checked_as_its_scene_reads_it() {
    let scene = "<scene><set id='n' value='2'/>\n<include href='../parts/row.xml'/><rhai href='code.rhai'/></scene>";
    let files = [("show/scene.xml", scene), ("show/code.rhai", ""), ("parts/row.xml", "<node position='{#n} 0'/>")];
    let mut editor = Editor::with(&files);
    let said = editor.typing("show/scene.xml", scene).problems();
    assert!(said.contains("row.xml:0:16 `position`") && said.contains("scene.xml:1:1 row.xml:1: `position`"), "{said}");
    assert_eq!(editor.typing("parts/row.xml", "<node position='{#n} 0 0'/>").problems(), "row.xml\nscene.xml");
    let said = Editor::with(&files).typing("show/code.rhai", "fn a() {\n let = 1; }").problems();
    assert!(said.contains("code.rhai:1:5 Rhai:"), "{said}");
}

#[test]
fn a_cue_file_is_checked_completed_and_explained() {
    let scene =
        "<scene><host id='out' address='1'/>\n<node id='lamp'><scalar id='level'/><on osc='/dim'/></node></scene>";
    let mut editor = Editor::with(&[("scene.xml", scene)]);
    let said = editor.typing("other.cues", "scene sceen.xml\n1 pres left\n").problems();
    assert!(
        said.starts_with("other.cues:0:6 cannot find") && said.contains("other.cues:1:2 `pres` is no cue"),
        "{said}"
    );
    let cases = [
        ("se‸", "seed", "seed"),
        ("1 rew‸", "rewind", "1 rewind"),
        ("1 aim ‸", "lamp", "1 aim lamp"),
        ("1 receive /‸", "/dim", "1 receive /dim"),
        ("1 expect sent ‸", "out", "1 expect sent out"),
        ("1 expect lamp:l‸", "level", "1 expect lamp:level"),
    ];
    for (typed, label, whole) in cases {
        assert_eq!(editor.typing("scene.cues", typed).completing(label).as_deref(), Some(whole));
    }
    assert_eq!(editor.typing("scene.cues", "1 expect la‸mp:level == 1").places("definition"), "scene.xml:1:10");
    assert_eq!(editor.typing("scene.cues", "1 rew‸ind 0").ask("hover")["contents"]["value"], "`rewind FRAME`");
}

const KNOWN: &str = r#"<set id="rows" value="2"/><template id="lantern"/><host id="synth" address="1"/><rhai>fn glow(a) {}</rhai>
<node id="lamp"><scalar id="level"/><on message="ring-bell"/></node>"#;

#[test]
fn half_typed_text_is_completed() {
    let cases = [
        ("<node><sph‸", "sphere", "<node><sphere"),
        ("<node>\n<‸\n</node>", "light", "<node>\n<light\n</node>"),
        ("<node><repeat id='i' end='2'><‸", "box", "<node><repeat id='i' end='2'><box"),
        ("<node><box/></n‸", "node", "<node><box/></node>"),
        ("<sphere rad‸\n<box/>", "radius", "<sphere radius\n<box/>"),
        ("<node id='a' ‸/>", "position", "<node id='a' position/>"),
        ("<node pick=\"‸\n<box size=\"1\"/>", "shape", "<node pick=\"shape\n<box size=\"1\"/>"),
        ("<node physical='t‸'>", "true", "<node physical='true'>"),
        ("<node color='slate‸'>", "slategray", "<node color='slategray'>"),
        ("<on key='pa‸", "page_up", "<on key='page_up"),
        ("<on message='sensor-m‸'>", "sensor-mouse-catch", "<on message='sensor-mouse-catch'>"),
        ("<use href='‸'/>", "lantern", "<use href='#lantern'/>"),
        ("<use href='#l‸'/>", "lantern", "<use href='#lantern'/>"),
        ("<include href='parts/‸'/>", "row.xml", "<include href='parts/row.xml'/>"),
        ("<target value='#‸'/>", "lamp", "<target value='#lamp'/>"),
        ("<send_message value='ring-‸'/>", "ring-bell", "<send_message value='ring-bell'/>"),
        ("<box size='{#r‸'/>", "rows", "<box size='{#rows'/>"),
        ("<box size='(sq‸'/>", "sqrt", "<box size='(sqrt'/>"),
        ("<text>{$lamp:‸", "level", "<text>{$lamp:level"),
        ("<on key='a'>if 1 < 2 { node[\"l‸", "lamp", "<on key='a'>if 1 < 2 { node[\"lamp"),
        (
            "<on key='a'>after(rand(1, 2), \"‸\");</on>",
            "ring-bell",
            "<on key='a'>after(rand(1, 2), \"ring-bell\");</on>",
        ),
        ("<on key='a'>udp(\"‸", "synth", "<on key='a'>udp(\"synth"),
        ("<on key='a'>me.‸</on>", "level", "<on key='a'>me.level</on>"),
        ("<on key='a'>me.look‸", "look_at", "<on key='a'>me.look_at"),
        ("<on key='a'>event.‸", "speed", "<on key='a'>event.speed"),
        ("<on key='a'>ray‸", "raycast", "<on key='a'>raycast"),
        ("<on key='a'>gl‸", "glow", "<on key='a'>glow"),
    ];
    let mut editor = Editor::with(&[("parts/row.xml", "")]);
    for (typed, label, whole) in cases {
        let completed = editor.typing("scene.xml", &format!("<scene>{KNOWN}{typed}")).completing(label);
        assert_eq!(completed, Some(format!("<scene>{KNOWN}{whole}")), "{typed}");
    }
    for (typed, label) in
        [("<box><‸", "node"), ("<node id='a' ‸/>", "id"), ("<!-- <‸ -->", "node"), ("<on>‸", "look_at")]
    {
        assert_eq!(editor.typing("scene.xml", &format!("<scene>{typed}")).completing(label), None, "{typed}");
    }
}

#[test]
fn ids_templates_and_messages_lead_to_their_definitions_and_uses() {
    let mut editor = Editor::with(&[("known.xml", KNOWN), ("parts.xml", "<scene><template id='drum'/></scene>")]);
    let head = "<scene><include href='known.xml'/><repeat id='i' end='3'><node id='pad{#i}'/></repeat>\n";
    let cases = [
        ("<use href='#lan‸tern'/>", "known.xml:0:40"),
        ("<use href='parts.xml:#dr‸um'/>", "parts.xml:0:21"),
        ("<use href='pa‸rts.xml:#drum'/>", "parts.xml:0:0"),
        ("<on key='a'>create(\"lan‸tern\");</on>", "known.xml:0:40"),
        ("<on key='a'>node[\"p‸ad2\"].x = 1;</on>", "scene.xml:0:67"),
        ("<on key='a'>me.send(\"ring-‸bell\", 1);</on>", "known.xml:1:49"),
        ("<on key='a'>g‸low(1);</on>", "known.xml:0:89"),
        ("<text value='{$la‸mp:level}'/>", "known.xml:1:10"),
        ("<text value='{$lamp:le‸vel}'/>", "known.xml:1:28"),
        ("<box size='{#ro‸ws}'/>", "known.xml:0:9"),
    ];
    for (typed, place) in cases {
        assert_eq!(editor.typing("scene.xml", &format!("{head}{typed}")).places("definition"), place, "{typed}");
    }
    let uses = "<send_message value='ring-‸bell 3'/>\n<on>after(1, \"ring-bell\"); print(\"ring-bell\");</on>";
    assert_eq!(
        editor.typing("scene.xml", &format!("{head}{uses}")).places("references"),
        "scene.xml:1:21 scene.xml:2:14"
    );
}

#[test]
fn hover_outline_and_swatches_come_from_the_vocabulary() {
    let mut editor = Editor::with(&[]);
    let cases = [
        ("<sph‸ere/>", "`<sphere>`"),
        ("<node ma‸ss='1'/>", "Kilograms."),
        ("<box size='(sq‸rt(2))'/>", "`sqrt("),
        ("<on>me.pu‸sh(v);</on>", "newton seconds"),
        ("<node id='a' mass='7'/><on>node[\"‸a\"]</on>", "mass='7'"),
    ];
    for (typed, words) in cases {
        let hover = editor.typing("scene.xml", &format!("<scene>{typed}")).ask("hover");
        assert!(hover["contents"]["value"].as_str().is_some_and(|it| it.contains(words)), "{typed}: {hover}");
    }
    fn outline(symbols: &Json) -> String {
        let one = |it: &Json| format!("{}[{}]", it["name"].as_str().unwrap(), outline(&it["children"]));
        symbols.as_array().into_iter().flatten().map(one).collect()
    }
    let symbols = editor
        .typing("scene.xml", &format!("<scene background='red'>{KNOWN}<box color='{{#c}}'/>"))
        .ask("documentSymbol");
    assert_eq!(outline(&symbols), "rows[]lantern[]synth[]rhai[glow[]]lamp[level[]on message ring-bell[]]");
    let swatches = editor.ask("documentColor");
    assert_eq!((swatches[0]["color"]["red"].as_f64(), swatches.as_array().unwrap().len()), (Some(1.0), 1));
    assert_eq!(colors::spellings(&swatches[0]["color"]), Some(json!([{ "label": "#ff0000" }, { "label": "1 0 0" }])));
}

#[test]
fn a_suggestion_is_a_quick_fix_that_mends_the_file() {
    let cases = [
        ("<nod‸><box/></nod>", "<node><box/></node>"),
        ("<cube‸/>", "<box/>"),
        ("<sphere radious‸='1'/>", "<sphere radius='1'/>"),
        ("<sphere radius='1,5'‸/>", "<sphere radius='1.5'/>"),
        ("<node pick='shap'‸/>", "<node pick='shape'/>"),
        (
            "<node id='lamp'/><on key='a'>node[\"lam‸\"].x = 1;</on>",
            "<node id='lamp'/><on key='a'>node[\"lamp\"].x = 1;</on>",
        ),
        ("<scalar id='n'/><on key='a'>print(n‸);</on>", "<scalar id='n'/><on key='a'>print(me.n);</on>"),
        ("<log id='rows'/><on key='a'>log(\"row‸\", 1);</on>", "<log id='rows'/><on key='a'>log(\"rows\", 1);</on>"),
    ];
    let mut editor = Editor::with(&[]);
    for (typed, mended) in cases {
        let said = editor.typing("scene.xml", &format!("<scene>{typed}</scene>")).problems();
        let fixes = editor.ask("codeAction");
        let edits = fixes[0]["edit"]["changes"][&editor.current.0.uri].as_array().expect(&said);
        assert_eq!(editor.applied(edits), format!("<scene>{mended}</scene>"));
    }
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "<", ">", "/", "</", "\"", "'", "=", " ", "\n", "\r", "é", "😀", "\u{feff}", "\0", "<scene>", "<node ", "</node>", "<on>", "<rhai>fn a(", "<use href=",
    "id=\"a\"", "color='", "<!--", "<![CDATA[", "{#", "{$", ":", ":#", "#", "}", "(", ")", "me.", "node[", "send(", "after(1,", "`${", "\\", "a",
    "<include href=\"a.xml\"/>", "<send_message value='", "1 expect ", "1 aim ", "scene ", "“",
];

const REQUESTS: [&str; 7] =
    ["completion", "hover", "definition", "references", "documentSymbol", "documentColor", "codeAction"];

proptest! {
    #![proptest_config(crate::seeded(400))]

    /// `answer` and `check` are called without their guard, so a panic would show.
    #[test]
    fn no_text_and_no_position_makes_the_server_panic(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..12),
        name in prop::sample::select(&["a.xml", "a.xml", "a.cues", "a.rhai"]),
    ) {
        let (mut editor, text) = (Editor::with(&[]), format!("{}{}", if name == "a.xml" { "<scene>" } else { "" }, pieces.concat()));
        editor.typing(name, &text).problems();
        for cursor in text.char_indices().map(|(at, _)| at).chain([text.len()]) {
            editor.current.1 = cursor;
            REQUESTS.into_iter().for_each(|method| _ = editor.ask(method));
        }
    }
}
