//! The library, as another program uses it.

use choreograph::{Input, Scene, Value};

use crate::support::{CAMERA, Folder};

fn load(content: &str) -> Result<Scene, choreograph::Error> {
    let window = "<environment><windows><window width='800' height='800'/></windows></environment>";
    let scene = format!("<scene>{window}{CAMERA}\n{content}</scene>");
    Scene::load(Folder::with(&[("scene.xml", &scene)]).path("scene.xml"))
}

fn events(scene: &Scene) -> Vec<String> {
    scene.events().map(|event| format!("{} {} {}", event.kind, event.subject, event.value)).collect()
}

#[test]
fn a_scene_is_loaded_stepped_and_read() {
    let mut scene = load(
        r#"<host id="synth" address="9001"/>
        <node id="bell" position="2 0 0"><box/><scalar id="rings" type="int"/>
          <on at="0">print("ready");</on>
          <on message="sensor-mouse-catch">me.rings += 1; udp("synth", "/rang", me.rings);</on>
          <on osc="/lift">me.position = event.args;</on>
          <on key="space">act("exit");</on>
        </node>"#,
    )
    .unwrap();
    assert_eq!((scene.frame(), events(&scene)), (0, vec!["console bell ready".into()]));
    let hits = scene.pick(&[(480.0, 400.0), (400.0, 400.0), (f32::NAN, 1e30)]);
    let hits: Vec<_> = hits.iter().map(|hit| hit.as_ref().map(|hit| (hit.node(), hit.point()[2]))).collect();
    assert_eq!(hits, [Some(("bell".into(), 0.5)), None, None]);

    scene.step(&[Input::Move(480.0, 400.0), Input::Press]).unwrap();
    assert_eq!(
        events(&scene),
        ["message bell sensor-mouse-in", "message bell sensor-mouse-catch", "udp synth /rang 1"]
    );
    assert_eq!(scene.get("bell", "rings").unwrap(), Value::Int(1));

    let place = Value::List([1.0, 2.5, 0.0].map(Value::Number).into());
    scene.step(&[Input::Release, Input::Message("/lift".into(), vec![place.clone()])]).unwrap();
    assert_eq!((scene.get("bell", "world_position").unwrap(), scene.has_exited()), (place, false));
    scene.step(&[Input::Key("space".into())]).unwrap();
    assert_eq!((scene.frame(), scene.has_exited()), (3, true));
}

#[test]
fn mistakes_come_back_as_errors_that_say_how_to_mend_them() {
    let error = load("<sphere radius='1,5'/>").err().unwrap().to_string();
    assert!(error.contains("scene.xml:2") && error.contains("write `1.5`"), "{error}");
    assert!(Scene::load("no such.xml").err().unwrap().to_string().contains("cannot find"));

    let mut scene = load("<node id='bell'><spere/></node>").unwrap();
    assert!(matches!(scene.warnings(), [warning] if warning.contains("did you mean `sphere`")));
    assert!(scene.get("bel", "x").unwrap_err().to_string().contains("did you mean `bell`"));
    assert!(scene.get("bell", "colr").unwrap_err().to_string().contains("did you mean `color`"));
    let endless = Input::Message("go".into(), vec![Value::Number(f64::INFINITY)]);
    for input in [Input::Key("spacebar!".into()), Input::Move(f32::NAN, 0.0), endless] {
        assert!(scene.step(&[input]).is_err() && scene.frame() == 0);
    }
}

#[test]
fn endless_recursion_does_not_overflow_the_callers_stack() {
    let recurse = || events(&load(r#"<on at="0">fn deeper(n) { 1 + deeper(n + 1) } deeper(0);</on>"#).unwrap());
    let said = std::thread::Builder::new().stack_size(256 << 10).spawn(recurse).unwrap().join().unwrap();
    assert!(matches!(&said[..], [warning] if warning.contains("`depth` limit")), "{said:?}");
}

#[test]
fn a_scene_takes_a_seed_constants_and_settings_and_its_copy_goes_on_alike() {
    let scene = r#"<scene><set id="height" value="1"/>
        <node id="ball" position="0 {#height} 0" physical="true"><sphere/><on osc="/kick">me.x += event.args[0] + rand(0, 1);</on></node></scene>"#;
    let folder = Folder::with(&[("scene.xml", scene), ("broken.xml", "<scene>\n<box")]);
    let mut scene = Scene::load_with(folder.path("scene.xml"), 7, &[("height", "50")]).unwrap();
    assert!(matches!(scene.get("ball", "y"), Ok(Value::Number(y)) if y > 49.9));
    scene.set("ball", "position", Value::List([3, 9, 0].map(Value::Int).into())).unwrap();
    assert_eq!(scene.get("ball", "x").unwrap(), Value::Number(3.0));
    assert!(scene.set("ball", "colr", Value::Int(1)).unwrap_err().to_string().contains("did you mean `color`?"));

    scene.send("/kick", &[Value::Int(10)]).unwrap();
    let mut copy = scene.copy();
    let [own, copied] = [&mut scene, &mut copy].map(|scene| {
        (0..30).for_each(|_| scene.step(&[]).unwrap());
        (scene.get("ball", "x").unwrap(), scene.get("ball", "y").unwrap())
    });
    assert_eq!(own, copied);
    assert!(matches!(own, (Value::Number(13.0..14.0), Value::Number(7.0..8.5))), "{own:?}");

    let error = Scene::load(folder.path("broken.xml")).err().unwrap();
    assert_eq!(error.place(), Some((&*folder.path("broken.xml"), 2)));
}

#[test_tools::test_needs(egl)]
fn each_scene_has_its_own_picture() {
    let mut red = load(r#"<node id="wall" color="red"><box size="99 99 1" lit="false"/></node>"#).unwrap();
    let middle = |scene: &Scene| scene.picture().unwrap().rgb[3 * (400 * 800 + 400)..][..3].to_vec();
    assert_eq!(middle(&red), [255, 0, 0]);
    let mut blue = red.copy();
    blue.set("wall", "color", Value::Text("blue".into())).unwrap();
    assert_eq!([middle(&blue), middle(&red)], [[0, 0, 255], [255, 0, 0]]);
    red.set("wall", "color", Value::Text("lime".into())).unwrap();
    assert_eq!(middle(&red), [0, 255, 0]);
}
