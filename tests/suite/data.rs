//! `<data>`, and what reads it.

use crate::support::{Folder, passes_with};

const DATA: &str = r#"<data id="towns" href="towns.csv"/>"#;

#[test]
fn a_repeat_and_a_script_read_each_row_and_a_cell_is_never_evaluated() {
    passes_with(
        &[("towns.csv", "\u{feff}Census\r\n\r\nname;height;note\r\nAsh;1,5;(1 + 1)\r\nElm;2;{#x} {$root:x}\r\n;;\r\n")],
        &format!(
            r#"{DATA}<repeat id="row" in="towns"><node id="{{#row.name}}" position="{{#row}} {{#row.height}} 0" state="{{#row.note}}"/></repeat>
               <on at="0">print(data("towns").map(|row| row.height).reduce(|sum, it| sum + it, 0));</on>"#
        ),
        "0 expect Ash:position == 1 1.5 0\n0 expect Ash:state == \"(1 + 1)\"\n0 expect Elm:state == \"{#x} {$root:x}\"
         0 expect said 3.5",
    );
}

#[test]
fn a_message_can_choose_the_table_to_read() {
    passes_with(
        &[("towns.csv", "name\nAsh\nElm\n")],
        &format!(r#"{DATA}<on message="count">print(data(event.args[0]).len());</on>"#),
        "1 receive count towns\n1 expect said 2",
    );
}

#[test]
fn a_mistake_in_the_data_or_its_use_is_shown_at_its_line() {
    for (table, user, place, words) in [
        ("name,height\nAsh,1\nElm\n", "<on at='0'>data(\"towns\");</on>", "towns.csv:3:", "the header has 2"),
        (
            "name,height\nAsh,1\n",
            "<repeat id='r' in='towns'><node id='{#r.nmae}'/></repeat>",
            "scene.xml:2:",
            "`name`?",
        ),
        ("name\nAsh\n", "<repeat id='r' in='twons'/>", "scene.xml:2:", "`towns`?"),
        ("name\nAsh\n", "<sequence rows='twons'><step/></sequence>", "scene.xml:2:", "`towns`?"),
        ("step\n1\n", "<sequence rows='towns'><step/></sequence>", "scene.xml:2:", "rename that column"),
    ] {
        let folder = Folder::with(&[("towns.csv", table), ("scene.xml", &format!("<scene>{DATA}\n{user}</scene>"))]);
        let said = folder.run("check scene.xml").fails_saying(1, words);
        assert!(said.contains(place) && !said.contains("no data `towns`"), "{said}");
    }
}

#[test]
fn a_saved_table_reloads_and_its_recording_replays_without_it() {
    let scene = format!(
        r#"<scene>{DATA}<repeat id="row" in="towns"><node id="town" position="{{#row.height}} 0 0"/></repeat>
           <on osc="/say">print(`${{config("seed")}} ${{rand(0, 1)}} ${{data("towns")[0].height}} ${{event.stamp}}`);</on></scene>"#
    );
    let folder = Folder::with(&[("scene.xml", &scene), ("towns.csv", "height\n1\n")]);
    let live = folder.start("--seed random --record take.cues --trace live.jsonl");
    assert_eq!(live.ask("town/x"), "1");
    folder.write("towns.csv", "height\n2\n");
    live.wait_until("town/x", "2");
    live.send("/say");
    live.ask("town/x");
    live.stop();
    std::fs::remove_file(folder.path("towns.csv")).unwrap();
    let (trace, recording) = (folder.read("live.jsonl"), folder.read("take.cues"));
    let seed = recording.lines().find_map(|line| line.strip_prefix("seed ")).unwrap();
    assert!(seed != "0" && trace.contains(&format!("\"{seed} ")), "{trace}");
    assert_eq!(folder.run("simulate --cues take.cues").succeeds(), trace);
}
