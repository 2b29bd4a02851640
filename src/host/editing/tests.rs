//! Edits reach the files, and nothing else there changes.

use std::path::PathBuf;

use encoding_rs::{SHIFT_JIS, WINDOWS_1252};
use glam::{DVec3, Vec2, Vec3};
use proptest::prelude::*;
use tempfile::TempDir;

use super::handles::{Handles, Tool};
use super::*;
use crate::playback::{FrameInput, LoadPlan, Overrides};

struct Session {
    folder: TempDir,
    playback: Playback,
    edits: Edits,
}

fn open(path: PathBuf) -> Playback {
    let plan = LoadPlan::new(Overrides { files: vec![path], ..Overrides::default() }, None);
    let mut playback = plan.and_then(Playback::open).unwrap();
    playback.step(FrameInput::default(), |_| {});
    playback
}

impl Session {
    fn start(files: &[(&str, &[u8])]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
        Self { playback: open(folder.path().join("scene.xml")), folder, edits: Edits::default() }
    }

    fn of(content: &str) -> Self {
        Self::start(&[("scene.xml", format!("<scene>{content}</scene>").as_bytes())])
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("scene.xml")
    }

    fn content(&self) -> String {
        std::fs::read_to_string(self.path()).unwrap().replace("<scene>", "").replace("</scene>", "")
    }

    fn step(&mut self, inputs: Vec<Input>) {
        self.playback.step(FrameInput { inputs, ..FrameInput::default() }, |_| {});
    }

    fn reload(&mut self) {
        let reload = Some(self.playback.plan().load());
        self.playback.step(FrameInput { reload, ..FrameInput::default() }, |_| {});
    }

    fn set(&mut self, node: &str, name: &str, value: Value) {
        let (state, mut inputs) = (self.playback.world.state(), Vec::new());
        self.edits.set(&state, state.find(node, NodeId::ROOT).unwrap(), name, value, &mut inputs);
        self.edits.end_drag();
        drop(state);
        self.step(inputs);
    }

    fn save(&mut self) -> String {
        let notes = self.edits.save(&self.playback);
        notes.into_iter().map(|note| note.unwrap_or_else(|problem| problem.to_string())).collect()
    }

    fn undo(&mut self) -> Notes {
        let mut inputs = Vec::new();
        let notes = self.edits.undo(&mut inputs);
        self.step(inputs);
        notes
    }

    fn handles(&self, node: &str, tool: Tool) -> Handles {
        let state = self.playback.world.state();
        Handles::around(&state, state.find(node, NodeId::ROOT).unwrap(), tool).unwrap()
    }
}

fn value(playback: &Playback, node: &str, name: &str) -> Value {
    let state = playback.world.state();
    state.inspected_value(state.find(node, NodeId::ROOT).unwrap(), name).unwrap()
}

/// `«name|old»` is an attribute's value, and `«name»` the place where a new attribute would go.
const UNTIDY: &str = r#"<?xml version="1.0" encoding="ENCODING"?>
<!-- position="9 9 9" WORD -->
<scene><viewpoint position="4 5 9" look_at="0 0 0"/>
	<node id='WORD' position="0.5 0 0" rotation="10 20 30" scale="1 2 1.5">
   <node state="a &amp; WORD"  position = '«a position|1 0.50   0»'
         id="a" scale="«a scale|&#50;»"«a rotation» ><box/></node></node>

  <node id="b"   ROTATION="«b rotation|0
     45 0»"«b position»«b scale»/>
</scene>
"#;

/// The file with these values in the places that `UNTIDY` marks.
fn untidy_file(values: &[(String, String)], encoding: usize, ending: &str) -> Vec<u8> {
    let mut pieces = UNTIDY.split(['«', '»']).map(String::from).collect::<Vec<_>>();
    for piece in pieces.iter_mut().skip(1).step_by(2) {
        let (name, old) = piece.split_once('|').unwrap_or((piece, ""));
        *piece = match values.iter().rfind(|(edited, _)| edited == name) {
            Some((_, new)) if old.is_empty() => format!(" {}=\"{new}\"", &name[2..]),
            found => found.map_or(old, |(_, new)| new).into(),
        };
    }
    let (label, word) = [("UTF-8", "é😀"), ("UTF-16", "é😀"), ("ISO-8859-1", "é"), ("Shift_JIS", "表ソ")][encoding / 2];
    let text = pieces.concat().replace("ENCODING", label).replace("WORD", word).replace('\n', ending);
    let marked = format!("\u{feff}{text}");
    match encoding {
        0 => text.into(),
        1 => marked.into(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        3 => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        4 | 5 => WINDOWS_1252.encode(&text).0.into(),
        _ => SHIFT_JIS.encode(&text).0.into(),
    }
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn a_save_changes_only_the_dragged_attributes_and_loads_to_the_dragged_pose(
        encoding in 0..7_usize,
        ending in prop::sample::select(&["\n", "\r\n", "\r"]),
        drags in prop::collection::btree_map((0..2_usize, 0..3_usize), (0..4_usize, -60.0..60.0_f32, -60.0..60.0_f32), 1..6),
    ) {
        let mut session = Session::start(&[("scene.xml", &untidy_file(&[], encoding, ending))]);
        let mut written = Vec::new();
        for ((node, tool), (handle, x, y)) in drags {
            let (node, tool, handle) = (["a", "b"][node], Tool::ALL[tool], Some(handle).filter(|axis| *axis < 3));
            let (handles, name) = (session.handles(node, tool), tool.attribute().spec().name);
            let Some(dragged) = handles.knob(handle).and_then(|at| handles.drag(handle, at, at + Vec2::new(x, y))) else { continue };
            session.set(node, name, Value::Vector(dragged));
            let is_one_number = tool == Tool::Scale && dragged == DVec3::splat(dragged.x);
            let spelt = if is_one_number { Value::Number(dragged.x) } else { Value::Vector(dragged) };
            written.push((format!("{node} {name}"), spelt.to_string()));
        }
        let said = session.save();
        prop_assert!(std::fs::read(session.path()).unwrap() == untidy_file(&written, encoding, ending), "{}", said);
        let fresh = open(session.path());
        for (node, name) in ["a", "b"].into_iter().flat_map(|node| ["position", "rotation", "scale"].map(|name| (node, name))) {
            prop_assert_eq!(value(&fresh, node, name), value(&session.playback, node, name));
        }
    }
}

#[test]
fn a_handle_follows_the_pointer_under_a_turned_scaled_and_mirrored_parent() {
    for scale in ["1 2 1.5", "-1 1 1"] {
        let content = format!(
            r#"<viewpoint position="4 5 9" look_at="0 0 0"/>
            <node rotation="10 20 30" scale="{scale}"><node id="a" position="1 0 0"><box/></node></node>"#
        );
        for handle in Tool::Move.handles() {
            let mut session = Session::of(&content);
            let handles = session.handles("a", Tool::Move);
            let goal = handles.knob(handle.or(Some(0))).unwrap();
            session.set("a", "position", Value::Vector(handles.drag(handle, handles.middle, goal).unwrap()));
            assert!(session.handles("a", Tool::Move).middle.distance(goal) < 0.5, "{scale} {handle:?}");
        }
        for axis in 0..3 {
            let mut session = Session::of(&content);
            let handles = session.handles("a", Tool::Turn);
            let arm = |session: &Session| {
                let state = session.playback.world.state();
                let space = state.space(state.find("a", NodeId::ROOT).unwrap());
                state.view().pixel(space.transform_point3(Vec3::AXES[(axis + 1) % 3] * 0.1)).unwrap() - handles.middle
            };
            let (before, from, to) = (arm(&session), Vec2::X * 80.0, Vec2::from_angle(0.3) * 80.0);
            let turned = handles.drag(Some(axis), handles.middle + from, handles.middle + to).unwrap();
            session.set("a", "rotation", Value::Vector(turned));
            assert!(before.angle_to(arm(&session)) > 0.0 && turned[axis].abs() == 17.2, "{scale} {axis} {turned}");
        }
    }
}

#[test]
fn each_kind_of_value_goes_where_it_is_written() {
    let cases = [
        ("<node id='a'/>", "color", "#ff8000", "<node id='a' color='#ff8000'/>"),
        ("<node id='a' state='x'/>", "state", "l'été (1) <", "<node id='a' state='l&#39;été \\(1) &lt;'/>"),
        (
            "<node id='a'><box/><light/><box size='2'/></node>",
            "@3.size",
            "3",
            "<node id='a'><box/><light/><box size='3'/></node>",
        ),
        (
            "<node id='a'><scalar id='m'/><scalar id='n'/></node>",
            "n",
            "2.5",
            "<node id='a'><scalar id='m'/><scalar id='n' value='2.5'/></node>",
        ),
        (
            "<node id='a'><table id='t' value='1 2'/></node>",
            "t",
            "3 4",
            "<node id='a'><table id='t' value='3 4'/></node>",
        ),
        (
            "<overlay><slider id='a' value='0.1'/></overlay>",
            "value",
            "0.5",
            "<overlay><slider id='a' value='0.5'/></overlay>",
        ),
        (
            "<template id='t'/><use href='#t' id='a'/>",
            "position",
            "1 2 3",
            "<template id='t'/><use href='#t' id='a' position='1 2 3'/>",
        ),
        (
            "<template id='t'><param id='r' value='1'/></template><use href='#t' id='a' r='2'/>",
            "r",
            "3",
            "<template id='t'><param id='r' value='1'/></template><use href='#t' id='a' r='3'/>",
        ),
    ];
    for (before, name, new, after) in cases {
        let mut session = Session::of(before);
        session.set("a", name, Value::text(new));
        let said = session.save();
        assert_eq!(session.content(), after, "{said}");
    }
    let mut session = Session::start(&[
        ("scene.xml", b"<scene><include href='b.xml'/></scene>"),
        ("b.xml", b"<node id='a' state='\xe9'/>"),
    ]);
    session.set("root", "@1.background", Value::text("blue"));
    session.set("a", "state", Value::text("é€"));
    session.save();
    assert_eq!(session.content(), "<scene background=\"#0000ff\"><include href='b.xml'/>");
    assert_eq!(std::fs::read(session.folder.path().join("b.xml")).unwrap(), b"<node id='a' state='&#233;&#8364;'/>");
}

#[test]
fn a_value_with_no_place_of_its_own_is_explained_and_changes_nothing() {
    let cases = [
        ("<node id='a' position='(1 + 1) 0 0'/>", "position", "the expression at"),
        ("<set id='h' value='2'/><node id='a' position='0 {#h} 0'/>", "position", "the expression at"),
        ("<node id='a'><scalar id='h'/><bind attribute='y' to='{$h}'/></node>", "position", "the expression at"),
        ("<repeat id='i' end='1'><node id='a'/></repeat>", "position", "the `<repeat>` at"),
        ("<template id='t'><node id='a'/></template><use href='#t'/>", "position", "the `<template>` at"),
        ("<template id='t'><box/></template><use href='#t' id='a'/>", "@1.size", "a template or a macro"),
        (
            "<template id='t'><table id='v' value='1 1 1'/></template><use href='#t' id='a'/>",
            "v",
            "a template, a macro",
        ),
        ("<template id='a'/><on at='0'>create(\"a\");</on>", "position", "a script has created it"),
        ("<node id='a'/><use href='#a' id='b'/>", "scale", "would also change the node at"),
        ("<node id='p'><node id='a'/></node><use href='#p' id='q'/>", "scale", "makes 2 nodes"),
    ];
    for (content, name, reason) in cases {
        let mut session = Session::of(&format!("{content}<node id='plain'/>"));
        session.set("a", name, Value::text("3 2 1"));
        session.set("plain", "mass", Value::Int(2));
        let said = session.save();
        assert!(said.contains(&format!("`a:{name}` is not saved")) && said.contains(reason), "{said}");
        assert_eq!(session.content(), format!("{content}<node id='plain' mass='2'/>"));
        assert_eq!(session.edits.unsaved_names(), [format!("a:{name}")]);
    }
}

#[test]
fn a_file_that_has_changed_on_the_disk_is_never_overwritten() {
    let mut session = Session::of("<node id='a' mass='1' bounce='0'/>");
    session.set("a", "mass", Value::Int(2));
    session.set("a", "bounce", Value::Int(1));
    for (theirs, is_loaded) in [("<node id='a'/>", false), ("<node id='a'>", true)] {
        std::fs::write(session.path(), format!("<scene>{theirs}</scene>")).unwrap();
        is_loaded.then(|| session.reload());
        assert!(session.save().contains("has changed on the disk") && session.content() == theirs);
    }
    std::fs::write(session.path(), "<scene><!-- new --><node id='a' mass='1' bounce='0.5'/></scene>").unwrap();
    session.reload();
    assert!(session.save().contains("a:bounce keeps the value"));
    assert_eq!(session.content(), "<!-- new --><node id='a' mass='2' bounce='0.5'/>");
    std::fs::write(session.path(), "<scene>later</scene>").unwrap();
    assert!(session.undo()[0].is_err() && session.content() == "later");
    assert_eq!(session.folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn undo_takes_back_a_whole_drag_and_then_a_save() {
    let mut session = Session::of("<node id='a'/>");
    session.set("a", "mass", Value::Int(2));
    session.save();
    session.reload();
    for mass in 3..6 {
        session.edits.is_dragging = mass > 3;
        session.set("a", "mass", Value::Int(mass));
    }
    session.undo();
    assert!(value(&session.playback, "a", "mass") == Value::Number(2.0) && session.edits.unsaved_names().is_empty());
    session.undo();
    session.reload();
    assert!(value(&session.playback, "a", "mass") == Value::Number(1.0) && session.content() == "<node id='a'/>");
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_read_only_file_is_refused() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let mut session = Session::of("<node id='a'/>");
    let real = session.folder.path().join("real.xml");
    std::fs::rename(session.path(), &real).and_then(|()| symlink(&real, session.path())).unwrap();
    session.set("a", "mass", Value::Int(2));
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o440)).unwrap();
    assert!(session.save().contains("read-only"));
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    session.save();
    assert!(session.path().is_symlink() && session.content().contains("mass='2'"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn an_edit_that_a_rewind_has_dropped_is_not_saved() {
    let mut session = Session::of(r#"<node id="a" position="1 0 0" scale="1"/>"#);
    session.set("a", "position", Value::Vector(DVec3::X * 2.0));
    let kept_up_to = session.playback.world.state().frame();
    session.set("a", "scale", Value::Number(3.0));
    session.edits.forget_after(kept_up_to, &[]);
    session.edits.save(&session.playback);
    assert_eq!(session.content(), r#"<node id="a" position="2 0 0" scale="1"/>"#);
}

#[test]
fn an_edit_in_a_frame_from_before_a_save_replaces_what_was_saved() {
    let mut session = Session::of(r#"<node id="a" position="1 0 0"/>"#);
    let before = session.playback.world.clone();
    session.set("a", "position", Value::Vector(DVec3::X * 2.0));
    session.edits.save(&session.playback);
    session.reload();
    session.edits.shows_an_older_version = true;
    let state = before.state();
    session.edits.set(
        &state,
        state.find("a", NodeId::ROOT).unwrap(),
        "position",
        Value::Vector(DVec3::X * 3.0),
        &mut Vec::new(),
    );
    session.edits.save(&session.playback);
    assert_eq!(session.content(), r#"<node id="a" position="3 0 0"/>"#);
}
