//! `<bind>`.

use crate::support::{hangs_on, passes, passes_with};

#[test]
fn a_binding_keeps_a_vector_a_colour_a_text_or_a_parts_attribute_and_smooths_a_step() {
    passes(
        r#"<scalar id="level" value="1"/>
           <node id="it"><sphere id="ball"/><scalar id="label" type="string"/>
             <bind attribute="position" to="{$root:level} 2 3"/>
             <bind attribute="color" to="(lerp(hsl(0, 1, 0.5), hsl(240, 1, 0.5), {$root:level} / 4))"/>
             <bind attribute="ball.radius" to="({$root:level} / 2)"/>
             <bind attribute="label" to="level {$root:level}"/></node>"#,
        "0 expect it:position == 1 2 3\n5 receive /node/root/level 2\n5 expect it:position == 2 2 3
         5 expect it:color == 0.5 0 0.5 1\n5 expect it:ball.radius == 1\n5 expect it:label == \"level 2\"",
    );
    hangs_on(
        "smooth",
        "<scene><scalar id='goal'/><node id='it'><bind attribute='x' to='{$root:goal}' smooth='0.5'/></node></scene>",
        "1 receive /node/root/goal 100\n30 expect it:x == 63.2 within 0.1\n10s expect it:x == 100",
    );
}

#[test]
fn a_binding_is_worked_out_only_when_what_it_reads_has_changed() {
    passes(
        r#"<scalar id="level" value="1"/><node id="it"><bind attribute="x" to="{$root:level}"/></node>"#,
        "2 receive /node/it/x 7\n9 expect it:x == 7\n10 receive /node/root/level 2\n10 expect it:x == 2",
    );
}

#[test]
fn a_chain_through_places_in_the_world_settles_in_its_frame() {
    passes(
        r#"<node id="c"><bind attribute="y" to="{$b:world_position[1]}"/></node>
           <node position="10 0 0"><node id="b"><bind attribute="x" to="{$a:world_position[1]}"/></node></node>
           <node id="a"><animate attribute="x" from="0" to="6" dur="1"/></node>"#,
        "0 expect c:y == 10\n30 expect c:y == 13",
    );
}

#[test]
fn a_cycle_is_named_and_stopped_and_the_other_bindings_go_on() {
    passes(
        r#"<node id="a"><bind attribute="x" to="({$b:x} + 1)"/></node><node id="b"><bind attribute="x" to="({$a:x} + 1)"/></node>
           <node id="c"><bind attribute="x" to="(now)"/></node>"#,
        "60 expect warned \"bindings read each other\" 1 times\n60 expect warned a:x\n60 expect warned b:x\n60 expect c:x == 1",
    );
}

#[test]
fn bindings_follow_nodes_that_are_made_removed_and_enabled() {
    passes(
        r#"<scalar id="level" value="1"/>
           <template id="bar"><bind attribute="y" to="{$root:level}"/></template>
           <node id="late" disabled="true"><bind attribute="y" to="{$root:level}"/></node>
           <on key="n">create("bar", #{ id: "made" });</on><on key="r">node["made"].remove();</on>"#,
        "1 key n\n1 expect made:y == 1\n2 receive /node/root/level 2\n2 expect made:y == 2\n2 expect late:y == 0
         3 key r\n4 receive /node/root/level 3\n5 key n\n5 receive /node/late/disabled 0\n5 expect made:y == 3\n5 expect late:y == 3",
    );
}

#[test]
fn a_reload_brings_the_new_expression() {
    let content = |factor| {
        format!(
            r#"<scalar id="level" value="1"/><node id="it"><bind attribute="x" to="({{$root:level}} * {factor})"/></node>"#
        )
    };
    passes_with(
        &[("next.xml", &format!("<scene>{}</scene>", content(10)))],
        &content(2),
        "1 receive /node/root/level 4\n1 expect it:x == 8\n2 reload next.xml\n2 expect it:x == 40",
    );
}
