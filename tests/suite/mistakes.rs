//! `check` finds mistakes in Rhai before the scene runs, and says nothing of a script that is right.

use crate::support::{Folder, Output};

fn check(script: &str) -> Output {
    let scene = format!(
        r#"<scene><set id="n" value="3"/><host id="synth" address="9"/><log id="results"/><data id="trials" href="trials.csv"/>
           <template id="coin"/><node id="door" state="closed"><scalar id="turns"/><on message="open"/><on message="cue1"/></node>
           <rhai>const LIMIT = 5; fn reward(points) {{ points }} fn twice() {{ this * 2 }}</rhai>
           <node><sphere id="ball"/><scalar id="score"/><on key="k">
           {script}
           </on></node></scene>"#
    );
    Folder::with(&[("scene.xml", &scene), ("trials.csv", "word\nred\n")]).run("check scene.xml --strict")
}

#[test]
fn each_mistake_is_shown_at_its_line_with_a_way_to_mend_it() {
    for (script, hint) in [
        ("rewrad(1);", "did you mean `reward`?"),
        ("prnit(1);", "did you mean `print`?"),
        ("me.sned(\"open\");", "did you mean `send`?"),
        ("[1].revrese();", "did you mean `reverse`?"),
        ("reward(1, 2);", "give it 1 argument"),
        ("vec3(1, 2);", "call it as `vec3(x, y, z)`"),
        ("send(\"open\");", "`me.send(name, args…)`"),
        ("[1].len(2);", "give it 0 arguments"),
        ("score += 1;", "write `me.score`"),
        ("print(LIMTI);", "did you mean `LIMIT`?"),
        ("let count = 1; print(cuont);", "did you mean `count`?"),
        ("if frame > 1 { let a = 1; print(a); } print(a);", "declare it with `let`"),
        ("print([1].map(|it| it + nwo));", "did you mean `now`?"),
        ("print([1].map(reward));", "write `Fn(\"reward\")`"),
        ("component.x = 1;", "in no component"),
        ("me[\"ball.radious\"] = 1;", "did you mean `radius`?"),
        ("me.ball.radius = 1;", "`me[\"ball.NAME\"]`"),
        ("me.scroe += 1;", "did you mean `score`?"),
        ("me[\"positoin\"].x = 1;", "did you mean `position`?"),
        ("node[\"door\"].truns = 1;", "did you mean `turns`?"),
        ("node[\"dorr\"].send(\"open\");", "did you mean `door`?"),
        ("print(event.agrs[0]);", "did you mean `args`?"),
        ("udp(\"snyth\", \"/a\");", "did you mean `synth`?"),
        ("log(\"result\", 1);", "did you mean `results`?"),
        ("create(\"cion\");", "did you mean `coin`?"),
        ("data(\"trails\");", "did you mean `trials`?"),
        ("config(\"sede\");", "did you mean `seed`?"),
        ("key_held(\"spcae\");", "`space`"),
        ("constant(\"m\");", "there is no constant `m`"),
        ("node[\"door\"].send(\"opne\");", "a handler waits for `open`"),
        ("after(1, \"Open\");", "a handler waits for `open`"),
        ("if node[\"door\"].state == \"colsed\" { print(1); }", "the scene sets `closed`"),
        ("me.state = if now > 1 { \"early\" } else { \"later\" }; print(me.state != \"latter\");", "sets `later`"),
        ("me.x = {#n};", "write `constant(\"n\")`"),
        ("me.x = {$door:turns};", "write `node[\"door\"].turns`"),
        ("node[\"door\"].state = \"lamp{#n}\";", "constant(\"n\")"),
    ] {
        let Output { status, stderr, .. } = check(script);
        assert!(status == Some(1) && stderr.contains(hint) && stderr.contains("scene.xml:5:"), "{script}\n{stderr}");
    }
}

#[test]
fn a_script_that_is_right_gets_no_warning() {
    for script in [
        "if me.score < LIMIT && now > 1 { me.parent.x = reward(2).twice(); }",
        "let base = 2; print([1, 2].map(|it| [it].map(|inner| inner + base + me.score))); fn own(x) { x } print([1].map(own));",
        "let tool = #{ run: |x| x }; tool.run(1); let f = Fn(\"reward\"); f.call(1);",
        "let me = #{ other: 1 }; print(me.other);",
        "for node in [#{ a: 1 }] { print(node[\"a\"]); }",
        "for (item, index) in [1] { print(item + index); } try { print(me.maybe); } catch (error) { print(error); }",
        "if \"guest\" in node { node[\"guest\"].remove(); } if is_def_fn(\"hook\", 0) { hook(); }",
        "let name = `do${\"or\"}`; print(node[name].anything); me[name] = 1; udp(name, \"/a\"); me.send(name);",
        "fn helper() { secret } let secret = 1; helper!();",
        "me.send(\"cue2\"); me.send(\"for-a-peer\"); print(me.state == \"elsewhere\");",
        "me.state = `clos${\"et\"}`; print(me.state == \"closet\");",
        "print(log(2)); log(\"results\", 1, 2); print(\"{#fff}\"); print(me.position.x + me.color.r + constant(\"n\"));",
        "let t = [[1]]; print(t[me.score][node[\"door\"].turns]); print(type_of(event.args.len()));",
    ] {
        let Output { status, stderr, .. } = check(script);
        assert!(status == Some(0) && stderr.is_empty(), "{script}\n{stderr}");
    }
}

#[test]
fn a_handlers_state_and_a_commands_message_are_checked_too() {
    for (content, hint) in [
        ("<node state='closed'><on key='k' state='cloesd'/></node>", "the scene sets `closed`"),
        (
            &format!("<on message='open'/>{}", crate::support::on_key("k", &["<send_message value='oepn 1'/>"])),
            "`open`",
        ),
        ("<sequence><step><node><on message='step_start'/></node></step></sequence>", "`<step>` itself hears"),
        ("<sequence><step><on message='step_strat'/></step></sequence>", "`step_start`"),
        ("<sequence><step duration='2'/></sequence>", "did you mean `dur`?"),
        ("<cube/>", "did you mean `box`?"),
    ] {
        Folder::with(&[("scene.xml", &format!("<scene>{content}</scene>"))])
            .run("check scene.xml --strict")
            .fails_saying(1, hint);
    }
}
