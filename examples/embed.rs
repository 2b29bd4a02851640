use choreograph::{Error, Input, Scene, Value};

fn main() -> Result<(), Error> {
    let mut scene = Scene::load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/bell.xml"))?;
    for hit in scene.pick(&[(640.0, 360.0)]).iter().flatten() {
        println!("In the middle: {} at {:?}", hit.node(), hit.point());
    }

    // A click, and then a message as Pure Data would send it.
    scene.step(&[Input::Move(640.0, 360.0), Input::Press, Input::Release])?;
    for event in scene.events() {
        println!("{} {}: {}", event.kind, event.subject, event.value);
    }
    scene.step(&[Input::Message("/node/bell/y".into(), vec![Value::Number(2.0)])])?;

    assert_eq!(scene.get("bell", "y")?, Value::Number(2.0));
    Ok(())
}
