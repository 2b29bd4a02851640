//! The smaller attributes of settings, shapes, sensors, physics and commands, each by what it does.

use crate::support::{CAMERA, Folder, Peer, hangs_on, on_key, passes};

#[track_caller]
fn needs(attributes: &str, content: &str, cues: &str) {
    hangs_on(attributes, &format!("<scene>{content}{CAMERA}</scene>"), cues);
}

#[test]
fn the_scene_sets_hover_and_the_buttons_that_catch_and_drag() {
    hangs_on(
        "mouse_drag_button",
        "<scene mouse_drag_button='left_button'><node id='it'><plane size='8'/></node></scene>",
        "1 aim it\n1 press left\n2 aim 1 2 0\n2 expect it:position == 1 2 0 within 0.01",
    );
    hangs_on(
        "mouse_passive_selection mouse_active_selection",
        "<scene mouse_passive_selection='false' mouse_active_selection='middle_button'><node id='it'><box/></node></scene>",
        "1 aim it\n1 expect it:hovered == false\n2 press middle\n2 expect it:caught == true",
    );
}

#[test]
fn the_scene_or_a_window_sets_the_pace_of_walking_which_a_spatializer_hears_in_its_range() {
    let hosts =
        "<udp_hosts><udp_remote_client id='ear' remote_port='9' listen_sound_messages='true' range='20'/></udp_hosts>";
    let sound = format!("{CAMERA}<sound source='1' begin='0'/>");
    let cues = "1 walk 0 1\n31 walk 0 0\n40 expect sent ear \"/adm/obj/1/xyz 0 0.3 0\" 1 times";
    let scene = format!("<scene navigation='walk' walk_speed='8'><environment>{hosts}</environment>{sound}</scene>");
    hangs_on("navigation walk_speed listen_sound_messages range", &scene, cues);
    let windows = "<windows><window navigation='walk' walk_speed='8'/></windows>";
    hangs_on(
        "navigation walk_speed",
        &format!("<scene><environment>{windows}{hosts}</environment>{sound}</scene>"),
        cues,
    );
}

#[test]
fn the_format_of_a_host_wins_over_the_look_of_a_message() {
    let (text, osc) = (Peer::new(), Peer::new());
    let scene = format!(
        r#"<scene><host id='a' address='{}' format='text'/><host id='b' address='{}' format='osc'/>
           <on at='0'>udp("a", "/gain", 0.5); udp("b", "gain", 0.5);</on></scene>"#,
        text.address(),
        osc.address()
    );
    let folder = Folder::with(&[("scene.xml", &scene)]);
    let _running = folder.start("");
    assert_eq!(text.text(), "/gain 0.5;\n");
    assert!(osc.bytes().ends_with(b",f\0\0\x3f\0\0\0"));
}

#[test]
fn what_would_do_nothing_alone_is_reported() {
    for (content, warning) in [
        ("<host id='a' address='9' range='5'/>", "`range` has no effect"),
        ("<host id='a' address='9' format='text' latency='0.1'/>", "`latency` has no effect"),
        ("<fluid resolution='4' closed='true' wind='1 0 0'/>", "`wind` has no effect"),
        ("<box><physical angular_speed='90'/></box>", "`angular_speed` has no effect"),
    ] {
        passes(content, &format!("0 expect warned \"{warning}\""));
    }
}

#[test]
fn a_constant_can_be_held_to_a_number() {
    passes("<set id='half' float_value='(1 / 2)'/><node id='it' position='{#half} 0 0'/>", "0 expect it:x == 0.5");
    Folder::with(&[("scene.xml", "<set id='half' float_value='some'/>")])
        .run("check scene.xml")
        .fails_saying(1, "number");
}

#[test]
fn each_corner_of_a_quad_and_a_curve_counts() {
    needs(
        "x1 y1 z1 x2 y2 z2 x3 y3 z3 x4 y4 z4",
        "<node id='odd'><quad x1='-1' y1='-2' z1='-3' x3='4' y3='5' z3='6'/></node>
         <node id='even'><quad x2='-1' y2='-2' z2='-3' x4='4' y4='5' z4='6'/></node>",
        "0 expect odd:bounds == -1 -2 -3 4 5 6\n0 expect even:bounds == -1 -2 -3 4 5 6",
    );
    // An inner control point pulls a cubic curve 4/9 of the way.
    needs(
        "z1 z2 z3 z4",
        "<node id='ends'><bezier z1='-1' z4='2' x4='1'/></node>
         <node id='early'><bezier z2='9' x4='1'/></node><node id='late'><bezier z3='-9' x4='1'/></node>",
        "0 expect ends:bounds == 0 0 -1 1 0 2 within 0.02
         0 expect early:bounds[6] == 4 within 0.05\n0 expect late:bounds[3] == -4 within 0.05",
    );
}

#[test]
fn a_size_is_checked_against_what_is_written() {
    let corners = "<vertexCoordinate point='0 0 0  1 0 0  0 1 0'/>";
    let particles = "<particle index='1'/><particle index='2' x='1'/>";
    for shape in [
        "<strip><vertexCoordinate size='7' point='0 0 0  1 0 0  0 1 0'/></strip>",
        &format!("<strip>{corners}<vertexIndex size='7' index='1 2 3'/></strip>"),
        &format!("<graph><tabparticle size='7'>{particles}</tabparticle></graph>"),
        &format!("<graph>{particles}<tabedge size='7'><edge ini='1' end='2'/></tabedge></graph>"),
        "<strip><tabvertex size='7'><vertex/><vertex x='1'/><vertex y='1'/></tabvertex></strip>",
        &format!("<strip>{corners}<tabface size='7'><face>1 2 3</face></tabface></strip>"),
        "<scalar id='v'><interpolator size='7'><schedule dur='1'/><scalar value='0'/><scalar value='8'/></interpolator></scalar>",
    ] {
        needs("size", shape, "0 expect warned `size`*7");
    }
}

#[test]
fn a_viewpoint_among_viewpoints_is_a_camera() {
    needs(
        "position",
        "<viewpoints><viewpoint position='5 0 10'/></viewpoints><node id='it' position='5 0 0'><box/></node>",
        "1 move 400 400\n1 expect it:hovered == true",
    );
}

#[test]
fn a_touch_sensor_stands_at_its_point_and_sends_its_own_messages() {
    let target = "<node id='it' position='0 2 3'><box/></node>";
    needs(
        "y1 z1 message_in sensor-touchSensor-out",
        &format!(
            "<node id='hand'><touchSensor y1='2' z1='3' message_in='hello' sensor-touchSensor-out='bye'/></node>{target}"
        ),
        "1 expect heard it hello\n2 assign hand x 5\n2 expect heard it bye",
    );
}

#[test]
fn a_laser_is_a_part_by_its_id() {
    needs("id", "<laser id='beam'/>", "0 expect root:beam.id == beam");
}

#[test]
fn a_pilot_with_an_offset_rides_in_view() {
    needs(
        "offset",
        "<template id='figure'><box/></template><avatar href='#figure' follow='viewpoint' offset='1 0 -4'/>",
        "5 expect avatar_1:world_position == 1 0 6\n6 move 500 400\n6 expect avatar_1:hovered == true",
    );
}

#[test]
fn the_spring_that_drags_is_as_stiff_and_as_damped_as_is_written() {
    // With no damping, a spring of 10 per kilogram takes a body nearly twice as far as the pointer in a second.
    needs(
        "drag_stiffness drag_damping",
        "<physics gravity='0 0 0' drag_stiffness='10' drag_damping='0'/><node id='it' physical='true'><sphere radius='0.05'/></node>",
        "1 aim it\n1 press right\n2 aim 2 0 0\n61 expect it:x == 3.7 within 0.3",
    );
}

#[test]
fn a_physical_child_starts_its_node_moving_and_spinning() {
    needs(
        "dy_phys dz_phys axis1 axis3",
        "<physics gravity='0 0 0'/><node id='it' physical='true'>
           <sphere><physical dy_phys='2' dz_phys='4' axis1='3' axis3='4' angular_speed='50'/></sphere></node>",
        "30 expect it:position == 0 1 2 within 0.01\n30 expect it:spin == 30 0 40 within 0.01",
    );
}

#[test]
fn a_joint_has_its_axis_and_a_spring_its_length_stiffness_and_damping() {
    needs(
        "axis",
        "<node id='it' physical='true'><box/><joint type='slider' axis='1 1 0'/></node>",
        "30 expect it:position == -0.61 -0.61 0 within 0.03",
    );
    // A weight of 9.81 N stretches it by 0.49 m.
    needs(
        "length stiffness damping",
        "<node id='it' physical='true'><box/><joint type='spring' anchor='0 1 0' length='2' stiffness='20' damping='9'/></node>",
        "2s expect it:y == -1.49 within 0.02\n2s expect it:velocity == 0 0 0 within 0.02",
    );
}

#[test]
fn a_particle_starts_with_its_speed_and_an_edge_has_its_lengths() {
    needs(
        "z dx dz",
        "<node id='it'><graph><particle index='1' z='5' dx='2' dz='-4'/></graph></node>",
        "30 expect it:particle_1 == 1 0 3 within 0.01",
    );
    let hanging = |particle: &str, edge: &str| {
        format!(
            "<node id='it'><graph><particle index='1' updatable='false'/>{particle}<tabedge>{edge}</tabedge></graph></node>"
        )
    };
    let damped = hanging("<particle index='2' x='1' damp='20'/>", "<edge index='5' ini='1' end='2' lIni='3'/>");
    needs("lIni", &damped, "2s expect it:particle_2 == 3 0 0 within 0.01");
    let thrown = hanging("<particle index='2' x='1' dx='9'/>", "<edge ini='1' end='2' k='0' lMax='2'/>");
    needs("lMax", &thrown, "30 expect it:particle_2[1] <= 2.01\n30 expect it:particle_2[1] > 1");
}

#[test]
fn smoke_is_blown_by_wind_held_by_walls_slowed_by_damping_and_stirred_by_swirl() {
    // Left alone, this puff has come 0.65 m by frame 30, and 0.032 of it is left.
    for (name, fluid, cue) in [
        ("wind", "<fluid resolution='8' wind='0 0 1'/>", "fluid_centre[3] > 0.2"),
        ("closed", "<fluid resolution='8' closed='true'/>", "fluid_amount > 0.037"),
        ("damping", "<fluid resolution='8' damping='60'/>", "fluid_centre[1] == 0.1 within 0.1"),
        ("swirl", "<fluid resolution='8' swirl='40'/>", "fluid_centre[1] < 0.45"),
    ] {
        let jet = "<emitter id='jet' radius='0.3' temperature='0' velocity='4 0 0'/>";
        needs(
            name,
            &format!("<node id='air'>{fluid}</node>{jet}"),
            &format!("5 assign root jet.rate 0\n30 expect air:{cue}"),
        );
    }
}

#[test]
fn smoke_starts_at_its_emitter_and_stays_there_if_it_cools_at_once() {
    needs(
        "position cooling",
        "<node id='air'><fluid resolution='8' buoyancy='2' cooling='600'/><emitter position='0.5 -0.5 0' radius='0.3'/></node>",
        "30 expect air:fluid_centre == 0.5 -0.5 0 within 0.15",
    );
}

#[test]
fn both_spellings_of_a_comparison_serve_a_branch_and_a_loop() {
    let count = "<action><set_node_scalar_value id='n' value='1' operator='+='/></action>";
    let script = |steps: String| {
        format!("<scalar id='n'/><initializationScript><command>{steps}</command></initializationScript>")
    };
    needs(
        "operator",
        &script(format!("<ifAction value1='1' operator='!=' value2='2'>{count}</ifAction>")),
        "0 expect root:n == 1",
    );
    let steps = format!("<whileAction value1='{{$n}}' bool_operator='!=' value2='3'>{count}</whileAction>");
    needs("bool_operator", &script(steps), "0 expect root:n == 3");
}

#[test]
fn setters_of_tables_schedules_and_the_view_combine_by_their_operator() {
    let table = on_key("k", &["<set_node_table_value id='t' index='2' value='10' operator='*='/>"]);
    needs("operator", &format!("<table id='t' value='(1, 2)'/>{table}"), "1 key k\n1 expect root:t == 1 20");

    let longer =
        "<set_schedule_attribute_value variable='v' operator='+='><schedule dur='1'/></set_schedule_attribute_value>";
    let ramp = "<scalar id='v'><interpolator><schedule dur='1'/><scalar value='0'/><scalar value='8'/></interpolator></scalar>";
    needs("operator", &format!("{ramp}{}", on_key("k", &[longer])), "1 key k\n30 expect root:v == 2");

    let wider = "<set_user_attribute_value operator='*='><view_volume right='4'/></set_user_attribute_value>";
    let view = "<user><view_volume right='0.5'/></user><node id='it' position='10 0 0'><box/></node>";
    needs(
        "operator",
        &format!("{view}{}", on_key("k", &[wider])),
        "1 key k\n2 move 533 400\n2 expect it:hovered == true",
    );
}

#[test]
fn a_window_gives_the_view_its_size() {
    let scene = format!(
        "<scene>{CAMERA}<environment><windows><window width='200' height='100'/></windows></environment>
         <node id='it'><box/></node></scene>"
    );
    // The box is five pixels wide, so only the right size puts it under the pointer.
    let cues = "1 move 100 50\n1 expect it:hovered == true";
    Folder::with(&[("scene.xml", &scene), ("scene.cues", cues)]).run("test").succeeds();
}

#[test]
fn a_window_of_another_type_is_reported() {
    let windows = "<environment><windows><window type='sub_window'/></windows></environment>";
    needs("type", windows, "0 expect warned sub_window");
}

#[test]
fn a_constant_is_truncated_or_kept_as_text_by_its_attribute() {
    passes(
        "<set id='whole' int_value='2.9'/><set id='real' float_value='2.5'/><set id='word' string_value='007'/>
         <node id='it' position='{#whole} {#real} 0' state='a{#word}'/>",
        "0 expect it:position == 2 2.5 0\n0 expect it:state == a007",
    );
}

#[test]
fn a_funnel_a_plane_a_line_and_a_text_are_as_large_as_is_written() {
    needs(
        "base_radius",
        "<node id='it'><cylinder base_radius='3' top_radius='0.5'/></node>",
        "0 expect it:bounds == -3 -3 0 3 3 1",
    );
    needs("size", "<node id='it'><plane size='4 6'/></node>", "0 expect it:bounds == -2 -3 0 2 3 0");
    needs(
        "x1 z1 z2",
        "<node id='it'><line x1='-1' z1='-2' z2='3'/></node>",
        "0 expect it:bounds == -1 0 -2 0 0 3 within 0.02",
    );
    needs("x1", "<node id='it'><bezier x1='-2' x4='1'/></node>", "0 expect it:bounds[1] == -2 within 0.02");
    // A capital is about 0.7 of the font size high.
    needs(
        "size",
        "<node id='it'><text value='I' size='10'/></node>",
        "0 expect it:bounds[5] > 2\n0 expect it:bounds[5] < 7",
    );
}

#[test]
fn a_face_finds_its_vertices_by_their_index_and_its_own_is_a_label() {
    for label in ["", "index='9'"] {
        let mesh = format!(
            "<node id='it'><strip><tabvertex><vertex index='7' x='5'/><vertex index='3'/><vertex index='2' x='1'/>
               <vertex index='1' y='1'/></tabvertex><tabface><face {label}>1 2 3</face></tabface></strip></node>"
        );
        // The triangle covers the first point. One made of the first three vertices would have no area.
        passes(
            &mesh.replace("id='it'", "id='it' pick='shape'"),
            "1 aim 0.2 0.2 0\n1 expect it:hovered == true\n2 aim 2 0.2 0\n2 expect it:hovered == false",
        );
    }
}

#[test]
fn a_touch_sensor_reaches_as_far_as_its_radius_and_can_select_all() {
    needs(
        "radius select",
        "<touchSensor radius='2' select='all'/>
         <node id='near' position='1 0 0'><box/></node><node id='far' position='-2 0 0'><box/></node>",
        "1 expect heard near sensor-touchSensor-in\n1 expect heard far sensor-touchSensor-in",
    );
}

#[test]
fn the_type_of_an_interpolator_is_checked_against_its_keys() {
    let keys = "<schedule dur='1'/><scalar value='0'/><scalar value='8'/>";
    let scene = format!("<scalar id='v'><interpolator type='node'>{keys}</interpolator></scalar>");
    Folder::with(&[("scene.xml", &scene)]).run("check scene.xml").fails_saying(1, "this key is no `<node>`");
}

#[test]
fn hot_smoke_rises_by_its_buoyancy() {
    needs(
        "buoyancy",
        "<node id='air'><fluid resolution='8' buoyancy='0'/><emitter radius='0.3'/></node>",
        "30 expect air:fluid_centre == 0 0 0 within 0.01",
    );
}

#[test]
fn a_trigger_fires_only_on_its_own_key() {
    passes(
        &on_key("k", &["<write_console value='fired'/>"]),
        "1 key j\n2 expect said fired 0 times\n3 key k\n3 expect said fired 1 times",
    );
}

#[test]
fn a_forwarded_message_takes_the_types_of_its_pattern() {
    needs(
        "pattern",
        "<host id='h' address='9'/><script><command><trigger type='message_event' value='/level'/>
           <action><forward_message_udp pattern='i'/><target value='#h'/></action></command></script>",
        "1 receive /level 2.7\n1 expect sent h \"/level 2\"",
    );
}

#[test]
fn setters_of_materials_and_sounds_combine_by_their_operator() {
    let halve = "<set_material_attribute_value operator='*='><diffuse g='0.5'/></set_material_attribute_value>";
    needs(
        "operator",
        &format!("<box id='it' color='1 0.5 1'/>{}", on_key("k", &[halve])),
        "1 key k\n1 expect root:it.color == 1 0.25 1 1",
    );
    let spatializer = "<host id='ear' address='9' listen_sound_messages='true'/>";
    let longer = "<set_sound_attribute_value operator='+='><sound end='0.5'/></set_sound_attribute_value>";
    needs(
        "operator",
        &format!("{spatializer}<sound id='s' source='1' begin='0' end='0.5'/>{}", on_key("k", &[longer])),
        "1 key k\n50 expect played root \"stop s\" 0 times\n70 expect played root \"stop s\" 1 times",
    );
}

#[test]
fn a_command_appends_its_line_to_the_log_file() {
    let script = on_key("k", &["<write_log_file value='frame (currentFrame)'/>"]);
    let folder = Folder::with(&[("s.xml", &format!("<scene>{script}</scene>")), ("s.cues", "2 key k\n5 key k")]);
    folder.run("simulate --cues s.cues --output out").succeeds();
    assert_eq!(folder.read("out/log.txt"), "frame 2\nframe 5\n");
}

#[test]
fn the_last_file_to_name_a_port_sets_the_one_to_listen_on() {
    let taken = Peer::new();
    let port = taken.address().port();
    let short = |port| format!("<scene listen='{port}'/>");
    let long = |port| {
        format!(
            "<scene><environment><udp_hosts><udp_local_server local_port='{port}'/></udp_hosts></environment></scene>"
        )
    };
    for (first, last) in [(long(0), short(port)), (short(0), long(port))] {
        let folder = Folder::with(&[("first.xml", &first), ("last.xml", &last)]);
        folder.run("run first.xml last.xml --headless --frames 1").fails_saying(1, &format!("port {port} is in use"));
    }
}

/// Only Linux has a second loopback address without being set up for it.
#[cfg(target_os = "linux")]
#[test]
fn a_remote_client_gets_its_messages_at_its_own_address_and_in_its_own_format() {
    let usual = Peer::new();
    let port = usual.address().port();
    let named = Peer::at(([127, 0, 0, 2], port).into());
    let scene = format!(
        r#"<scene><environment><udp_hosts>
             <udp_remote_client id='h' remote_ip='127.0.0.2' remote_port='{port}' send_format='plain'/>
           </udp_hosts></environment><on at='0'>udp("h", "/gain", 0.5);</on></scene>"#
    );
    let folder = Folder::with(&[("scene.xml", &scene)]);
    let _running = folder.start("");
    assert_eq!(named.text(), "/gain 0.5;\n");
}

#[test]
fn only_the_hosts_that_listen_for_sounds_are_told_of_them() {
    needs(
        "listen_sound_messages",
        "<host id='a' address='9' listen_sound_messages='true'/><host id='deaf' address='9'/><sound source='1' begin='0'/>
         <environment><udp_hosts><udp_remote_client id='b' remote_port='9' listen_sound_messages='true'/></udp_hosts></environment>",
        "5 expect sent a /adm/*\n5 expect sent b /adm/*\n5 expect sent deaf * 0 times",
    );
}
