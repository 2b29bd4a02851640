use crate::world::World;

fn is_simulated(content: &str) -> bool {
    let xml = format!("<scene><node id='a' phantom='true' mass='2'><box/></node>{content}</scene>");
    let mut world = World::from_xml(&xml);
    (0..3).for_each(|_| world.step(None, &[], &mut Vec::new(), |_| {}));
    let state = world.state();
    assert_eq!(state.physics.is_some(), state.graph.changed.is_some());
    state.physics.is_some()
}

#[test]
fn nothing_is_built_or_listed_until_a_scene_asks_for_physics() {
    assert!(!is_simulated("<on every='0.01'>node[\"a\"].x += 1;</on><template id='t' physical='true'/>"));
    for content in
        ["<physics/>", "<ground/>", "<node volume_detect='true'/>", "<on at='0'>node[\"a\"].physical = true;</on>"]
    {
        assert!(is_simulated(content), "{content}");
    }
}
