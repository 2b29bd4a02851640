//! Each attribute of nodes has the same effect on each element that takes it.

use test_tools::test_needs;

use crate::support::{CAMERA, Folder, hangs_on};

/// Ways to give the node `it` its `ATTRIBUTES` and `CONTENT`. There is no viewpoint, which would ride on the root.
const NODE: &str = "<scene><node id='it' ATTRIBUTES>CONTENT</node>OTHERS</scene>";
const ROOT: &str = "<scene id='it' ATTRIBUTES>CONTENT OTHERS</scene>";
const TEMPLATE: &str =
    "<scene><template id='kind' ATTRIBUTES>CONTENT</template><use href='#kind' id='it'/>OTHERS</scene>";
const USE: &str = "<scene><template id='kind'>CONTENT</template><use href='#kind' id='it' ATTRIBUTES/>OTHERS</scene>";
const AUDIO_INPUT: &str = "<scene><audio_input id='it' ATTRIBUTES>CONTENT</audio_input>OTHERS</scene>";
const CLOCK: &str = "<scene><clock id='it' ATTRIBUTES>CONTENT</clock>OTHERS</scene>";
const SEQUENCE: &str = "<scene><sequence id='it' ATTRIBUTES>CONTENT<step/></sequence>OTHERS</scene>";
const STEP: &str = "<scene><sequence><step id='it' ATTRIBUTES>CONTENT</step></sequence>OTHERS</scene>";
const VIEW: &str = "<scene><view id='it' ATTRIBUTES>CONTENT</view>OTHERS</scene>";
const SETTER: &str = "<scene><node id='it'>CONTENT</node>OTHERS<initializationScript><command><action>
    <set_node_attribute_value ATTRIBUTES/><target value='#it'/></action></command></initializationScript></scene>";

const CARD: &str = "<plane size='8'/>";
const BALL: &str = "<sphere radius='0.5'/>";
const WEIGHTLESS: &str = "<physics gravity='0 0 0'/>";
const SHOT: &str = "<physics gravity='0 0 0'/><node id='shot' position='-2 0 0' velocity='8 0 0' physical='true'><sphere radius='0.2'/></node>";

/// Attributes, of which the first is under test; the node's content; the rest of the scene; and cues.
#[rustfmt::skip]
const EFFECTS: [(&str, &str, &str, &str); 29] = [
    ("position='1 2 3'", "<box/>", "", "1 expect it:bounds == 0.5 1.5 2.5 1.5 2.5 3.5"),
    ("rotation='0 0 90'", "<box size='4 2 2'/>", "", "1 expect it:bounds == -1 -2 -1 1 2 1"),
    ("scale='1 2 3'", "<box/>", "", "1 expect it:volume == 6"),
    ("color='blue'", "<node id='child'/>", "", "1 expect child:color == 0 0 1 1"),
    ("opacity='0.25'", "<box/>", "", "1 expect it:opacity == 0.25"),
    ("clock='fast'", "<on at='2'>print(frame);</on>", "<clock id='fast' rate='12'/>", "20 expect said 10"),
    ("displayed='false'", "<box/><on key='k'>print(1);</on>", "",
     "1 aim 0 0 0\n1 key k\n2 expect it:hovered == false\n2 expect said 1"),
    ("disabled='true'", "<on key='k'>print(1);</on>", "", "1 key k\n2 expect said 1 0 times"),
    ("testable='false'", CARD, "", "1 aim it\n1 press left\n2 expect it:hovered == false\n2 expect it:caught == true"),
    ("interactable='false'", CARD, "", "1 aim it\n1 press left\n2 expect it:hovered == true\n2 expect it:caught == false"),
    ("draggable='false'", CARD, "",
     "1 aim it\n1 press right\n2 aim 1 2 0\n2 expect it:caught == true\n2 expect it:position == 0 0 0"),
    ("pick='shape'", "<sphere/>", "", "1 aim 0.95 0.95 0\n1 expect it:hovered == false\n2 aim it\n2 expect it:hovered == true"),
    ("compound='true'", "<node id='limb'><box/></node>", "", "1 aim limb\n1 expect heard it sensor-mouse-in"),
    ("state='open'", "<on key='k' state=\"open\">print(1);</on>", "", "1 key k\n1 expect said 1"),
    ("drag_axis='y'", CARD, "", "1 aim it\n1 press right\n2 aim 1 2 0\n2 expect it:position == 0 2 0 within 0.01"),
    ("drag_plane='xz'", CARD, "", "1 aim it\n1 press right\n2 aim 1 2 0\n2 expect it:y == 0\n2 expect it:caught == true"),
    ("drag_min='-1 -9 -9'", CARD, "", "1 aim it\n1 press right\n2 aim -3 2 0\n2 expect it:position == -1 2 0 within 0.01"),
    ("drag_max='1 9 9'", CARD, "", "1 aim it\n1 press right\n2 aim 3 2 0\n2 expect it:position == 1 2 0 within 0.01"),
    ("physical='true'", BALL, "", "30 expect it:y == -1.23 within 0.05"),
    ("phantom='true'", BALL, SHOT, "30 expect shot:x == 2 within 0.01\n30 expect heard it collision_start 0 times"),
    ("volume_detect='true'", BALL, SHOT, "30 expect shot:x == 2 within 0.01\n30 expect heard it collision_start"),
    ("volume_detect='true' phantom='false'", BALL, SHOT, "30 expect shot:x == 2 within 0.01\n30 expect heard it collision_start"),
    ("mass='4' physical='true'", "<box/><on key='k'>me.push(vec3(2, 0, 0));</on>", WEIGHTLESS,
     "2 key k\n3 expect it:velocity == 0.5 0 0"),
    // The mean of this and the ground's is 0.25, which takes 2.45 m/s in a second.
    ("friction='0' physical='true' velocity='4 0 0'", "<box/>", "<ground y='-0.5'/>", "30 expect it:velocity[1] == 2.77 within 0.1"),
    ("bounce='1' physical='true'", BALL, "<ground y='-1'/>", "25 expect it:velocity[2] > 1.5"),
    ("damping='2' physical='true' velocity='1 0 0'", BALL, WEIGHTLESS, "30 expect it:velocity[1] == 0.37 within 0.02"),
    ("velocity='2 0 0' physical='true'", BALL, WEIGHTLESS, "30 expect it:x == 1 within 0.01"),
    ("spin='0 90 0' physical='true'", BALL, WEIGHTLESS, "30 expect it:rotation == 0 45 0 within 0.1"),
    ("shared='true'", BALL, "", "1 join 2 guest\n3 hub 2 Node_it set_@state lit\n5 expect it:state == lit"),
];

fn cases(form: &str) -> impl Iterator<Item = (String, &str, &str)> {
    EFFECTS.into_iter().map(move |(attributes, content, others, cues)| {
        (form.replace("ATTRIBUTES", attributes).replace("CONTENT", content).replace("OTHERS", others), attributes, cues)
    })
}

fn check(form: &str) {
    check_all_but("", form);
}

fn check_all_but(left_out: &str, form: &str) {
    for (scene, attributes, cues) in cases(form) {
        let name = attributes.split('=').next().unwrap();
        if name != left_out {
            hangs_on(name, &scene, cues);
        }
    }
}

#[test]
fn on_a_node() {
    check(NODE);
}

#[test]
fn on_the_scene() {
    check(ROOT);
}

#[test]
fn on_a_template() {
    check(TEMPLATE);
}

#[test]
fn on_a_use() {
    check(USE);
}

#[test]
fn on_a_clock() {
    check(CLOCK);
}

#[test]
fn on_an_audio_input() {
    check(AUDIO_INPUT);
}

#[test]
fn on_a_sequence() {
    check(SEQUENCE);
}

#[test]
fn on_a_step() {
    check_all_but("disabled", STEP);
    let scene = STEP.replace("ATTRIBUTES", "disabled='true'").replace("CONTENT", "").replace("OTHERS", "");
    hangs_on("disabled", &scene, "0 expect warned \"no effect\"\n0 expect it:disabled == false");
}

#[test_needs(egl)]
fn without_depth_test_a_shape_hides_nothing_that_comes_later() {
    let folder = Folder::with(&[]);
    let behind = format!("{CAMERA}<node position='0 0 -1'><plane size='9' color='lime'/></node>");
    for form in [NODE, ROOT, TEMPLATE, USE, CLOCK, AUDIO_INPUT, SEQUENCE, STEP, SETTER] {
        let scene =
            form.replace("ATTRIBUTES", "depth_test='false'").replace("CONTENT", "<plane size='8' color='red'/>");
        folder.write("scene.xml", scene.replace("OTHERS", &behind));
        folder.run("render scene.xml --dialect vc -o a.png --size 16x16").succeeds();
        assert_eq!(folder.picture("a.png").get_pixel(8, 8).0, [0, 255, 0], "{form}");
    }
}

#[test]
fn on_a_view() {
    let taken = ["position", "rotation", "scale", "color", "opacity", "clock", "disabled", "state"];
    for (scene, attributes, cues) in cases(VIEW) {
        taken.iter().filter(|name| attributes.starts_with(**name)).for_each(|name| hangs_on(name, &scene, cues));
    }
    hangs_on("displayed", "<scene><view id='it' displayed='false'/></scene>", "0 expect it:displayed == false");
}

#[test]
fn on_a_setter() {
    check_all_but("clock", SETTER);
    // The timers that are already running keep their clock.
    let later = "<on at='0.1'>after(2, \"ring\");</on>";
    let scene = SETTER.replace("ATTRIBUTES", "clock='fast'").replace("CONTENT", later);
    hangs_on("clock", &scene.replace("OTHERS", "<clock id='fast' rate='12'/>"), "30 expect heard it ring");
}

#[test]
fn the_id_of_a_setter_is_a_label_and_neither_its_target_nor_a_new_name() {
    let scene = "<scene><node id='other'/><node id='it'><initializationScript><command><action>
        <set_node_attribute_value id='other' state='set'/></action></command></initializationScript></node></scene>";
    let files = [("scene.xml", scene), ("scene.cues", "0 expect it:state == set\n0 expect other:state != set")];
    Folder::with(&files).run("test scene.cues").succeeds();
}
