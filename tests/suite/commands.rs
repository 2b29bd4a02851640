use crate::support::{Folder, on_key, passes, passes_with};

#[test]
fn rotations_go_about_x_then_y_then_z_and_transformations_nest_in_order() {
    passes(
        r#"<node rotation="90 90 0" scale="2" position="1 0 0"><node id="a" position="0 1 0"/></node>
           <node><transformation geometry="translation" x="5"/><transformation geometry="quaternion" z="1" w="1"/><transformation geometry="scale" x="3"/><node id="b" position="1 0 0"/></node>
           <node id="rows"><transformation geometry="matrix" matrix="1 0 0 7  0 1 0 8  0 0 1 9  0 0 0 1"/></node>
           <node id="columns"><transformation geometry="matrix" matrix="1 0 0 0  0 1 0 0  0 0 1 0  7 8 9 1"/></node>"#,
        "0 expect a:world_position == 3 0 0\n0 expect b:world_position == 5 3 0\n0 expect rows:world_position == 7 8 9\n0 expect columns:world_position == 7 8 9",
    );
}

#[test]
fn every_shape_has_its_documented_extent() {
    passes(
        r#"<node id="cylinder"><cylinder base_radius="1" top_radius="2" height="3"/></node><node id="cone"><cone radius="2" height="4"/></node>
           <node id="capsule"><capsule radius="1" height="5"/></node><node id="torus"><torus radius="2" tube="0.5"/></node>
           <node id="quad"><quad x2="2" x3="2" y3="1" y4="1" z4="-1"/></node><node id="ball" rotation="45 45 0"><sphere/></node>
           <node id="bulk"><subdivision><vertexCoordinate point="0 0 0, 1 0 0, 0 2 3"/><vertexIndex index="1 2 3"/></subdivision></node>"#,
        "0 expect cylinder:bounds == -2 -2 0 2 2 3\n0 expect cone:bounds == -2 -2 -2 2 2 2\n0 expect capsule:bounds == -1 -2.5 -1 1 2.5 1
         0 expect torus:bounds == -2.5 -0.5 -2.5 2.5 0.5 2.5\n0 expect quad:bounds == 0 0 -1 2 1 0\n0 expect ball:bounds == -1 -1 -1 1 1 1\n0 expect bulk:bounds == 0 0 0 1 2 3",
    );
}

#[test]
fn execute_delivers_now_and_send_afterwards() {
    let scene = format!(
        r#"<scalar id="order" type="string"/><on message="note">me.order += event.args[0]; </on>
           <node id="relay"><script><command><trigger type="message_event" value="no*"/><action><forward_message/><target value="root"/></action></command></script></node>{}"#,
        on_key(
            "k",
            &[
                r##"<send_message value="note d"/><target type="single_node" value="#relay"/>"##,
                r#"<send_message value="note c"/><execute_message value="note a"/><set_node_scalar_value id="order" operator="+=" value="b"/>"#
            ]
        )
    );
    passes(&scene, "1 key k\n1 expect root:order == abcd");
}

#[test]
fn loops_break_and_conditions_branch() {
    passes(
        r#"<scalar id="n" type="int"/><table id="squares" type="int" size="4"/>
           <initializationScript><command>
             <whileAction value1="({$n})" value2="100" operator="&lt;">
               <action><set_node_scalar_value id="n" value="1" operator="+="/><set_node_table_value id="squares" index="({$n})" value="({$n} * {$n})"/></action>
               <ifAction value1="({$n})" value2="3" bool_operator=">="><breakAction/></ifAction>
             </whileAction>
             <ifAction value1="{$state}" value2="busy"><action><exit/></action><elseAction><action><write_console value="{@root:squares}"/></action></elseAction></ifAction>
           </command></initializationScript>"#,
        r#"0 expect said "1 4 9 0""#,
    );
}

#[test]
fn setters_change_only_what_is_listed() {
    let actions = [
        r#"<set_node_attribute_value operator="+=" position="1 0 0"><transformation geometry="rotation" angle="90"/><sphere radius="-0.5"/></set_node_attribute_value>"#,
        r#"<set_material_attribute_value operator="*="><diffuse g="0.5"/></set_material_attribute_value>"#,
        r#"<set_material_attribute_value><material><emission r="1"/><shininess s="5"/></material></set_material_attribute_value>"#,
        r#"<set_node_attribute_value><light id="lamp" color="red"/></set_node_attribute_value>"#,
    ];
    passes(
        &format!(
            r#"<node id="n" position="0 2 0"><transformation y="1"/><transformation id="turn" geometry="rotation" z="1" angle="10"/><light id="lamp" intensity="2"/>
               <sphere id="ball" radius="2"><material><diffuse r="1" g="1" b="0"/><specular r="1" g="1" b="1" a="1"/><ambient b="1"/></material></sphere>{}</node>"#,
            on_key("k", &actions)
        ),
        "1 key k\n1 expect n:world_position == 1 3 0\n1 expect n:turn.angle == 100\n1 expect n:ball.radius == 1.5\n1 expect n:ball.color == 1 0.5 0 1
         1 expect n:ball.emission == red\n1 expect n:ball.specular == white\n1 expect n:ball.ambient == blue\n1 expect n:ball.shininess == 5
         1 expect n:lamp.color == #f00\n1 expect n:lamp.intensity == 2",
    );
}

#[test]
fn a_fault_stops_its_command_but_something_missing_costs_one_action() {
    let missing = on_key(
        "m",
        &[
            r##"<send_message value="x"/><write_console value="beside"/><target value="#gone({$x})"/>"##,
            r#"<write_console value="({$gone:v})"/><write_console value="after missing"/>"#,
        ],
    );
    let fault = on_key("f", &[r#"<write_console value="(1/{$x})"/>"#, r#"<write_console value="after fault"/>"#]);
    passes(
        &format!("{missing}{fault}{}", on_key("f", &[r#"<write_console value="next command"/>"#])),
        r#"1 key m
           2 key m
           2 expect said beside 2 times
           2 expect said "after missing" 2 times
           2 expect warned "no node `gone0`" 1 times
           2 expect warned "no node `gone`" 1 times
           3 key f
           4 key f
           4 expect said "after fault" 0 times
           4 expect said "next command" 2 times
           4 expect warned finite 1 times"#,
    );
}

#[test]
fn patterns_and_paths_pick_targets_and_hosts() {
    let actions = [
        r##"<set_internal_state value="hit"/><target type="multiple_nodes" value="#row[1-2]/cell"/>"##,
        r#"<send_message_udp value="/n 1.9 2 3" pattern="i s"/><target type="multiple_hosts" value="synth?"/>"#,
    ];
    passes(
        &format!(
            r#"<host id="synth1" address="1"/><host id="synth2" address="2"/><host id="desk" address="3"/><repeat id="i" end="3"><node id="row{{#i}}"><node><node id="cell"/></node></node></repeat>{}"#,
            on_key("k", &actions)
        ),
        "1 key k\n1 expect row2/cell:state == hit\n1 expect row3/cell:state == \"\"\n1 expect sent synth2 \"/n 1 2 3\" 1 times\n1 expect sent desk * 0 times",
    );
}

#[test]
fn timers_read_their_period_at_each_tick_and_stop_at_their_end() {
    passes(
        r#"<scalar id="gap" value="0.25"/><script><command><trigger type="cyclic_time" begin="0.11" period="({$gap})" end="2"/>
             <action><write_console value="({$event:time})"/><set_node_scalar_value id="gap" value="2" operator="*="/></action></command></script>"#,
        "6 expect said * 0 times\n7 expect said 0.11\n5s expect said 0.61\n5s expect said 1.61\n5s expect said * 3 times",
    );
}

#[test]
fn delayed_actions_can_be_flushed() {
    passes(
        &format!(
            r#"<script><command><trigger type="keystroke" value="d"/><action delay="0.5"><write_console value="late"/></action></command></script>{}"#,
            on_key("f", &["<flush_delayed_actions/>"])
        ),
        "1 key d\n10 key f\n20 key d\n49 expect said late 0 times\n50 expect said late 1 times",
    );
}

#[test]
fn each_script_holder_runs_at_its_time() {
    passes(
        r#"<host id="h" address="1"/><scalar id="frames" type="int"/>
           <renderingScript><command><action><set_node_scalar_value id="frames" value="1" operator="+="/></action></command></renderingScript>
           <terminationScript><command><action><write_console value="bye at (currentFrame)"/></action></command></terminationScript>
           <aliasScript><command pattern="/quit i"><action><forward_message_udp pattern="i"/><exit/></action></command></aliasScript>"#,
        "5 expect root:frames == 5\n7 receive /quit 2.7\n99 expect said \"bye at 7\"\n99 expect sent h \"/quit 2\"",
    );
}

#[test]
fn references_see_the_event_and_the_window() {
    let report = r#"({$event:point}) | ({$event:delta[1]}) (round({$event:speed})) | ({$config:mouse_x}) ({$config:mouse_button}) ({$config:mouse_modifier}) ({$config:window_width}) ({$config:wall_time})"#;
    passes(
        &format!(
            r#"<node id="card"><plane/><script><command><trigger type="message_event" value="sensor-mouse-drag"/><action><write_console value="{report}"/></action></command></script></node>{}"#,
            on_key("%", &[r#"<write_console value="{$event:key}"/>"#])
        ),
        "0 clock 100\n1 move 400 400\n1 press right\n30 modifiers 1\n30 move 600 400\n30 key %\n30 expect said \"5 0 0 | 5 300 | 600 3 1 800 100.5\"\n30 expect said %\n30 expect card:velocity == 300 0 0",
    );
}

#[test]
fn an_attribute_may_read_a_variable_and_a_variable_hides_a_built_in() {
    passes(
        r#"<scalar id="gap" value="3"/><node id="n" position="({$root:gap}) 0 0"><scalar id="x" value="({$root:gap} * 2)"/><sphere id="s" radius="{$root:gap}"/></node>"#,
        "0 expect n:x == 6\n0 expect n:position == 3 0 0\n0 expect n:s.radius == 3",
    );
}

#[test]
fn constants_have_scopes_and_copies_have_parameters() {
    let library = r#"<scene><set id="size" value="7"/><template id="lamp" color="red"><set id="watts" value="40"/><scalar id="label" type="string" value="{#watts} {#size}"/></template></scene>"#;
    passes_with(
        &[("parts/library.xml", library), ("parts/vertices.inc", r#"<repeat id="v" begin="3" end="1" step="-1"><vertex index="{#v}" x="{#v}" y="({#v} % 2)"/></repeat>"#)],
        r##"<set id="a" int_value="2.9"/><set id="a" value="5"><node id="inner" position="{#a} 0 0"/></set><node id="outer" position="{#a} 0 0"/>
           <test id="a" operator="ifinf" value="2"><node id="kept"/></test><test id="a" operator="ifsup" value="3"><oops/></test>
           <use href="parts\library.xml:#lamp" id="plain"/><use href="parts/library.xml:#lamp" id="bright" watts="100" color="blue"><node id="shade"/></use>
           <use href="#later" id="early"/><node id="later" position="4 0 0"><subdivision><tabvertex><include href="parts/vertices.inc"/></tabvertex><tabface><face>1 2 3</face></tabface></subdivision></node>"##,
        "0 expect inner:x == 5\n0 expect outer:x == 2\n0 expect kept:x == 0\n0 expect plain:label == 40 7\n0 expect plain:color == red
         0 expect bright:label == 100 7\n0 expect bright/shade:color == blue\n0 expect early:bounds == 5 0 0 7 1 0",
    );
}

#[test]
fn a_constant_from_outside_stays_text() {
    passes(
        &format!(
            r#"<set id="name" string_value="nobody"/>{}"#,
            on_key("k", &[r#"<write_console value="hi {#name}"/>"#])
        ),
        "set name=(1+1){$root:x}\n1 key k\n1 expect said \"hi (1+1){$root:x}\"",
    );
}

#[test]
fn a_sound_starts_afresh_and_stops_with_its_node() {
    passes(
        r#"<host id="hall" address="9" listen_sound_messages="true"/><node id="n"><sound id="bell" source="1" begin="0.5" end="1"/><on key="p">me.play();</on><on key="s">me.part("bell").stop();</on><on key="r">me.remove();</on></node>"#,
        "29 expect played n * 0 times\n30 expect played n \"start bell\"\n59 expect played n stop* 0 times\n60 expect played n \"stop bell\" 1 times
         61 key p\n62 key p\n62 expect played n start* 3 times\n63 key s\n64 key p\n65 key r\n65 expect played n stop* 3 times",
    );
}

#[test]
fn chance_follows_the_seed() {
    let folder = Folder::with(&[(
        "s.xml",
        r#"<scene><repeat id="i" end="2"><node position="(rand(0, 1)) 0 0"><on at="0">print(me.x); print(rand(0, 1));</on></node></repeat></scene>"#,
    )]);
    let [first, again, other] =
        ["1", "1", "2"].map(|seed| folder.run(&format!("simulate s.xml --seed {seed}")).succeeds());
    assert_eq!(first, again);
    let values: std::collections::HashSet<_> =
        first.lines().chain(other.lines()).map(|line| line.split("value").last()).collect();
    assert_eq!(values.len(), 8);
}

#[test]
fn a_colour_inside_a_part_sets_that_part_alone() {
    let set = r#"<set_node_attribute_value><light><color r="0"/></light><sphere id="s"><material><diffuse g="0"/></material></sphere></set_node_attribute_value>"#;
    passes(
        &format!(
            r#"<node id="n" color="white"><light id="l"/><sphere id="s"/><box id="b"/>{}</node>"#,
            on_key("k", &[set])
        ),
        "1 key k\n1 expect n:l.color == cyan\n1 expect n:s.color == magenta\n1 expect n:b.color == white",
    );
}

#[test]
fn a_node_that_starts_disabled_is_initialized_when_it_is_first_enabled() {
    passes(
        r#"<node id="level" disabled="true"><node id="n"><on at="0">print("born");</on><animate attribute="x" to="1"/>
<script><command><trigger type="keystroke" value="d"/><action delay="0.1"><write_console value="late"/></action></command></script></node></node>"#,
        "29 expect said born 0 times\n30 receive /node/level/disabled 0\n60 expect n:x == 0.5\n60 key d\n61 receive /node/level/disabled 1\n80 receive /node/level/disabled 0\n99 expect said born 1 times\n99 expect said late 0 times",
    );
}

#[test]
fn starting_values_may_read_each_other_in_any_order_but_not_in_a_circle() {
    passes(
        r#"<scalar id="a" value="(6 / {$b})"/><scalar id="b" value="({$c} + 1)"/><scalar id="c" value="({$d} + 1)"/><scalar id="d" value="1"/>"#,
        "0 expect root:a == 2",
    );
    passes(
        r#"<scalar id="a" value="({$b} + 1)"/><scalar id="b" value="({$a} + 1)"/>"#,
        "0 expect warned itself 1 times",
    );
}

#[test]
fn a_target_with_no_type_is_a_host_if_only_udp_is_for_it() {
    passes(
        &format!(
            r#"<host id="a" address="1"/><host id="b" address="2"/>{}"#,
            on_key("k", &[r#"<send_message_udp value="/x"/><target value="b"/>"#])
        ),
        "1 key k # a comment\n1 expect sent b /x\n1 expect sent a /x 0 times",
    );
}

#[test]
fn what_would_do_nothing_is_warned_of() {
    let actions = [
        r#"<set_node_attribute_value><transformation geometry="scale" y="2"/></set_node_attribute_value>"#,
        r#"<send_message value="x"/><target type="multiple_nodes" value="typo*"/>"#,
    ];
    passes(
        &format!(
            r##"<template id="t"/><use href="#t" postion="1 2 3" color="255 0 0"/><node id="n"><transformation x="5"/><animate attribute="position" to="1 2"/>{}</node>
<script><command><trigger type="cyclic_time" period="(1+)"/></command></script>"##,
            on_key("k", &actions)
        ),
        "set unread=1\n1 key k\n1 expect n:world_position == 5 0 0\n1 expect warned `position`?\n1 expect warned `unread`\n1 expect warned 255\n1 expect warned typo\n1 expect warned \"3 numbers\"\n1 expect warned <transformation>\n1 expect warned `period`",
    );
}
