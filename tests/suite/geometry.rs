//! Shapes as sensors, scripts and physics meet them; and walking among them.

use crate::support::{Folder, passes, passes_with};

const TETRAHEDRON: &str =
    "<vertexCoordinate point='1 1 1  1 -1 -1  -1 1 -1  -1 -1 1'/><vertexIndex index='1 2 3  1 4 2  1 3 4  2 4 3'/>";

#[test]
fn a_clip_plane_can_be_animated_and_cuts_all_below_its_node() {
    passes(
        "<node id='top' rotation='0 0 90' compound='true'><clip id='blade' normal='2 0 0' offset='1'/>
           <node id='inner' scale='-2 1 1'><box/></node><animate attribute='blade.offset' to='-1' dur='1'/></node>",
        "0 expect top:volume == 2\n30 expect top:volume == 1\n30 expect inner:bounds == -0.5 -1 -0.5 0.5 0 0.5
         30 aim 0 0.5 0\n31 expect top:hovered == false\n32 aim 0 -0.5 0\n32 expect top:hovered == true
         1s expect top:volume == 0\n1s expect top:hovered == false",
    );
}

#[test]
fn the_operands_of_a_csg_stay_live_but_only_its_result_is_picked() {
    passes(
        "<template id='drill'><box size='1 1 9'/></template>
         <node id='slab' pick='shape'><csg id='cut' operation='difference'><box size='4 4 1'/><use href='#drill' id='hole'/></csg></node>",
        "1 aim 0 0 0\n1 expect slab:hovered == false\n1 expect hole:hovered == false\n1 expect slab:volume == 15
         2 receive /node/hole/x 2\n2 expect slab:hovered == true\n2 expect slab:volume == 15.5
         3 receive /node/slab/cut.operation intersection\n3 expect slab:bounds == 1.5 -0.5 -0.5 2 0.5 0.5
         4 receive /node/hole/displayed 0\n4 expect slab:volume == 16",
    );
}

#[test]
fn cuts_nest_and_follow_a_removal_and_a_reload() {
    let scene = |clip: &str| {
        format!(
            "<node id='all'>{clip}<csg><node><csg operation='intersection'><box size='2'/><node position='1 0 0'><box size='2'/></node></csg></node>
               <node position='5 0 0'><box/><on key='x'>me.remove();</on></node></csg></node>"
        )
    };
    passes_with(
        &[("whole.xml", &format!("<scene>{}</scene>", scene("")))],
        &scene("<clip/>"),
        "0 expect all:volume == 2.5\n1 key x\n1 expect all:volume == 2\n2 reload whole.xml\n2 expect all:volume == 4",
    );
}

#[test]
fn bodies_meet_what_is_left_of_a_cut_shape_and_an_imported_one() {
    let cube = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\nf 4 3 2 1\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8";
    passes_with(
        &[("cube.obj", cube), ("leaf.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 3 2")],
        "<ground y='-3'/><csg operation='difference'><box size='6 1 6'/><box size='2'/></csg>
         <node id='through' position='0 2 0' physical='true'><mesh href='cube.obj' size='1'/></node>
         <node id='half' position='2 2 0' physical='true'><box/><clip normal='0 -1 0'/></node>
         <node id='leaf' position='-2.5 1 0' physical='true'><mesh href='leaf.obj'/></node>",
        "3s expect through:y == -2.5 within 0.02\n3s expect half:y == 0.5 within 0.02\n3s expect leaf:y == 0.5 within 0.02",
    );
}

#[test]
fn subdivision_rounds_a_cage_towards_its_limit_and_an_inside_out_one_has_a_negative_volume() {
    passes(
        &format!(
            "<node id='cage'><subdivision id='skin' levels='0'>{TETRAHEDRON}</subdivision></node>
             <node id='wrong'><subdivision>{}</subdivision></node>",
            TETRAHEDRON.replace("1 2 3  1 4 2  1 3 4  2 4 3", "3 2 1  2 4 1  4 3 1  3 4 2")
        ),
        // Loop's edge points of a tetrahedron lie halfway to the middles of its edges.
        "0 expect cage:volume == 2.66667\n0 expect wrong:volume == -2.66667
         1 receive /node/cage/skin.levels 1\n1 expect cage:bounds == -0.5 -0.5 -0.5 0.5 0.5 0.5
         2 receive /node/cage/skin.levels 40\n2 expect warned memory\n2 expect cage:skin.levels == 1",
    );
    let scene = format!("<scene><subdivision levels='30'>{TETRAHEDRON}</subdivision></scene>");
    Folder::with(&[("scene.xml", &scene)]).run("check scene.xml").fails_saying(1, "`memory` limit");
}

#[test]
fn a_patch_follows_its_curves_however_they_are_written() {
    passes(
        "<node id='roof'><patch><bezier x1='0' x2='0' y2='4' x3='2' y3='4' x4='2'/>
           <bezier><vertex z='1'/><vertex x='1' y='6' z='1'/><vertex x='2' z='1'/></bezier></patch></node>",
        "0 expect roof:bounds == 0 0 0 2 3 1",
    );
}

#[test]
fn a_file_cannot_be_swapped_while_running() {
    passes_with(
        &[("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")],
        "<node id='it'><mesh id='model' href='a.obj'/></node>",
        "1 receive /node/it/model.href b.obj\n1 expect warned \"fixed at load\"\n1 expect it:model.href == a.obj",
    );
}

#[test]
fn walking_keeps_to_the_level_turns_on_the_spot_and_leaves_the_scene_its_keys() {
    // A spatializer is told where the origin is from the eye, in tens of metres.
    passes(
        "<user><navigation type='walk' speed='3'/></user><host id='ear' address='9' listen_sound_messages='true'/>
         <sound source='1' begin='0'/><viewpoint id='side' position='5 0 0' look_at='0 0 0'/>
         <on key='d'>act(\"set_current_viewpoint\", #{ value: \"side\" });</on>",
        r#"1 walk 0 1
           61 walk 0 0
           61 expect sent ear "/adm/obj/1/xyz 0 0.7 0" 1 times
           70 key left
           80 expect sent ear "/adm/obj/1/xyz 0.03 0.7 0" 1 times
           81 move 100 400
           81 press left
           82 move 623.6 400
           82 expect sent ear "/adm/obj/1/xyz -0.7 0.03 0" 1 times
           83 release left
           90 key d
           100 expect sent ear "/adm/obj/1/xyz 0 0.5 0" 1 times"#,
    );
}

#[test]
fn a_body_that_falls_out_from_under_a_clip_lands_whole() {
    passes(
        "<ground/><node><clip offset='3'/><node id='it' position='0 5 0' physical='true'><box/></node></node>",
        "3s expect it:y == 0.5 within 0.02",
    );
}

#[test]
fn a_bare_operand_is_a_node_by_its_id_and_a_difference_from_nothing_is_nothing() {
    passes(
        "<node id='it'><csg operation='difference'><box id='block' size='2'/><box id='bite'><shader><fragment_shader>x</fragment_shader></shader></box></csg></node>",
        "0 expect warned \"no effect on an operand\"\n1 receive /node/bite/bite.size 0.5\n1 expect it:volume == 7.875
         2 receive /node/block/displayed 0\n2 expect it:volume == 0",
    );
}

#[test]
fn parentheses_among_other_words_are_text_unless_they_hold_a_reference() {
    let texts = [
        ("Open (10-18)", "Open (10-18)"),
        ("(a) Gain (dB)", "(a) Gain (dB)"),
        ("Seats (all): ({$n} * 2)", "Seats (all): 8"),
        ("(10-18)", "-8"),
        ("({$n}) (Hz)", "4 (Hz)"),
        ("a \\(b)", "a (b)"),
    ];
    for (written, shown) in texts {
        passes(
            &format!("<scalar id='n' value='4'/><text id='t' value='{written}'/>"),
            &format!("1 expect root:t.value == \"{shown}\""),
        );
    }
}
