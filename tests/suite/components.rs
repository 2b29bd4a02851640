//! Templates with parameters.

use crate::support::{Folder, hangs_on, passes, passes_with};

#[test]
fn a_parameter_has_a_type_and_a_default_and_may_take_a_node_attributes_name() {
    hangs_on(
        "type",
        "<scene><template id='lamp'><param id='watts' type='int' value='40'/></template><use href='#lamp' id='it'/></scene>",
        "0 expect it:watts == 40\n1 receive /node/it/watts 7.9\n1 expect it:watts == 7",
    );
    passes(
        r##"<template id="lamp"><param id="color" value="red"/><node id="bulb" color="{#color}"/><node id="foot"/></template>
            <use href="#lamp" id="it" color="hsl(240, 1, 0.5)"/>"##,
        "0 expect it/bulb:color == 0 0 1 1\n0 expect it/foot:color != 0 0 1 1",
    );
}

#[test]
fn create_gives_a_parameter_to_all_that_reads_it() {
    passes(
        r##"<template id="ball"><param id="radius" value="1"/>
              <node id="skin" position="0 ({#radius} * 2) 0"><sphere id="shape" radius="{#radius}"/>
                <node id="echo"><bind attribute="x" to="{$component:radius}"/></node>
                <on message="ask">print(`${constant("radius")} ${component.id}`);</on></node></template>
            <on key="n">create("ball", #{ id: "big", radius: 3 }); node["big/skin"].send("ask");</on>"##,
        "1 key n\n1 expect big/skin:shape.radius == 3\n1 expect big/skin:y == 6\n1 expect said \"3 big\"
         2 receive /node/big/radius 5\n2 expect big/echo:x == 5",
    );
}

#[test]
fn inside_a_use_component_is_still_the_one_in_whose_text_it_stands() {
    passes(
        r##"<template id="bulb"><param id="watts" value="1"/><bind attribute="x" to="{$component:watts}"/></template>
            <template id="lamp"><param id="watts" value="40"/>
              <use href="#bulb" id="inner"><bind attribute="watts" to="({$component:watts} / 2)"/>
                <on key="k">print(component.id);</on></use></template>
            <use href="#lamp" id="outer"/>"##,
        "0 expect inner:x == 20\n1 receive /node/outer/watts 60\n1 expect inner:x == 30\n2 key k\n2 expect said outer",
    );
}

#[test]
fn create_refuses_a_parameter_that_is_missing_or_that_a_repeat_needs() {
    passes(
        r##"<template id="row"><param id="count" value="2"/><repeat id="i" end="{#count}"><node id="seat{#i}"/></repeat></template>
            <template id="sign"><param id="words"/></template>
            <on key="a">create("row", #{ id: "plain" });</on><on key="b">create("row", #{ count: 5 });</on>
            <on key="c">create("sign");</on><on key="d">create("sign", #{ id: "made", words: "hi", wrods: 1 });</on>"##,
        "1 key a\n1 expect plain/seat2:x == 0\n2 key b\n2 expect warned \"needed at load\"
         3 key c\n3 expect warned \"needs the parameter `words`\"\n4 key d\n4 expect warned wrods\n4 expect made:words == hi",
    );
}

#[test]
fn a_use_that_lacks_or_misspells_a_parameter_is_shown_at_its_line() {
    for (given, words) in [("", "watts"), ("watts='1' wats='2'", "did you mean `watts`?")] {
        let scene =
            format!("<scene><template id='lamp'><param id='watts'/></template>\n<use href='#lamp' {given}/></scene>");
        let said = Folder::with(&[("scene.xml", &scene)]).run("check scene.xml --strict").fails_saying(1, words);
        assert!(said.contains("scene.xml:2:"), "{said}");
    }
}

#[test]
fn a_component_sees_its_files_constants_and_not_those_of_a_use_around_it() {
    passes(
        r##"<set id="gap" value="1"/>
            <template id="inner"><param id="n" value="0"/><node id="mark" position="{#gap} 0 0"/></template>
            <template id="outer"><use href="#inner"/></template><use href="#outer" gap="9"/>"##,
        "0 expect mark:x == 1",
    );
}

#[test]
fn each_component_has_its_own_functions_and_a_librarys_come_along() {
    let component = |id: &str| {
        format!(
            r#"<template id="{id}"><param id="n" value="0"/><rhai>const WORD = "{id}"; fn speak() {{ print(loud(WORD)); }}</rhai>
               <on key="k">speak();</on></template>"#
        )
    };
    let library =
        format!("<scene><rhai>fn loud(word) {{ word + \"!\" }}</rhai>{}{}</scene>", component("cat"), component("dog"));
    passes_with(
        &[("pets.xml", &library)],
        r##"<use href="pets.xml:#cat"/><use href="pets.xml:#dog"/><on key="j">speak();</on>"##,
        "0 expect warned \"no function `speak`\"\n1 key k\n1 expect said cat! 1 times\n1 expect said dog! 1 times",
    );
}
