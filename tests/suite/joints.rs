//! Which nodes a joint holds, as nodes come and go, are parked, and are edited.

use crate::support::{passes, passes_with};

const LAMP: &str = "<node id='lamp' position='0 3 0' physical='true' damping='2'><sphere radius='0.25'/>
    <joint type='rope' b='hook' length='2'/></node>";

#[test]
fn a_joint_ends_with_its_node_and_takes_no_namesake_even_at_a_reload() {
    passes(
        &format!(
            "<ground/><node id='hook' position='0 5 0'><on message='cut'>me.remove();</on></node><node id='hook' position='8 5 0'/>{LAMP}"
        ),
        "30 expect lamp:y == 3 within 0.05\n31 receive cut\n60 reload\n4s expect lamp:position == 0 0.25 0 within 0.05",
    );
}

#[test]
fn a_joint_keeps_its_node_when_a_nearer_namesake_is_created() {
    passes(
        &format!(
            "<template id='hook' position='8 5 0'/><node id='hook' position='0 5 0'/>
            <node>{LAMP}<on at='0.5'>create(\"hook\", #{{ parent: me }});</on></node>"
        ),
        "2s reload\n4s expect lamp:position == 0 3 0 within 0.05",
    );
}

#[test]
fn a_joint_comes_back_when_an_edit_that_deleted_its_node_is_undone() {
    let scene = |hook| format!("<scene><ground/>{hook}{LAMP}</scene>");
    let hook = "<node id='hook' position='0 5 0'/>";
    passes_with(
        &[("without.xml", &scene("")), ("with.xml", &scene(hook))],
        &format!("<ground/>{hook}{LAMP}"),
        "10 reload without.xml\n3s expect lamp:y < 0.3\n181 reload with.xml\n182 assign lamp position 0 3.5 0\n6s expect lamp:y == 3 within 0.05",
    );
}

#[test]
fn parked_bodies_can_be_dragged_jointed_and_brought_back() {
    passes(
        "<physics gravity='0 -100 0' sleep='false'/><node position='0 -0.5 -5'><box size='20 1 2'/></node>
        <repeat id='i' end='6'><node id='crate{#i}' position='{#i} 0.25 -5' physical='true'><box size='0.5'/></node></repeat>
        <node id='stone' physical='true'><box size='2'/><viewpoint position='0 0 10' current='true'/></node>
        <node id='tail' position='0 3 0' physical='true'><box/><joint type='rope' b='stone'/></node>",
        "10s expect warned parked 2 times\n601 move 400 400\n602 press right\n603 move 480 400\n604 expect stone:caught == true
         610 assign stone velocity 1 0 0\n611 assign stone mass 3\n620 assign tail position 0 3 0\n630 release right
         640 assign stone position -4 2 -5\n640 assign tail position -4 4 -5\n14s expect stone:y == 1 within 0.1
         14s expect crate1:y == 0.25 within 0.05",
    );
}
