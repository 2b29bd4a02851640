use proptest::prelude::*;

use super::*;
use crate::source::Files;
use crate::world::World;

const SAMPLES: [&str; 5] = [
    include_str!("../../scenes/lantern.xml"),
    include_str!("../../scenes/interaction/moles.xml"),
    include_str!("../../tests/cases/core/curtain.xml"),
    include_str!("../../tests/cases/language/expressions.xml"),
    include_str!("../../tests/cases/language/animation.xml"),
];

#[rustfmt::skip]
const SPLINTERS: &[&str] = &[
    "<", ">", "/>", "</", "\"", "'", "&", "&#", ";", "=", "<!--", "-->", "<![CDATA[", "]]>", "<?", "<!DOCTYPE [<!ENTITY a \"&a;\">]>", "<on>", "</on>",
    "{#", "{$", "}", "(", ")", "[", "é", "“", "\u{a0}", "\0", "\n", " ", ",", "-", "0", "1e308", "9999999999999999999", "<use href='#root'/>",
];

/// Whatever the bytes, they give a scene that runs or an error that can be shown.
fn assert_loads_or_explains(bytes: Vec<u8>) {
    let mut setup = Setup { files: vec!["scene.xml".into()], ..Setup::default() };
    ["elements=2000", "steps=1000", "memory=9000000"].into_iter().for_each(|limit| setup.limits.assign(limit).unwrap());
    let loaded = load(&setup, Files::sealed([("scene.xml".into(), Some(bytes.into()))].into()));
    assert!(loaded.diagnostics.iter().all(|diagnostic| diagnostic.render(false).contains("scene.xml:")));
    assert_eq!(
        loaded.scene.is_none(),
        loaded.diagnostics.iter().any(|it| it.severity == crate::diagnostic::Severity::Error)
    );
    if let Some(scene) = loaded.scene {
        let mut world = World::new(scene);
        (0..3).for_each(|_| world.step(Default::default(), &mut Vec::new(), |_| {}));
    }
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn no_bytes_make_loading_panic(bytes: Vec<u8>) {
        assert_loads_or_explains(bytes);
    }

    #[test]
    fn no_soup_of_markup_makes_loading_panic(splinters in prop::collection::vec(prop::sample::select(SPLINTERS), 0..12)) {
        assert_loads_or_explains(format!("<scene><node id{}", splinters.concat()).into_bytes());
    }

    #[test]
    fn no_damage_to_a_real_scene_makes_it_panic(
        sample in prop::sample::select(&SAMPLES),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, prop::sample::select(SPLINTERS)), 1..3),
    ) {
        let mut bytes = sample.as_bytes().to_vec();
        for (place, removed, splinter) in edits {
            let start = place.index(bytes.len() - removed);
            bytes.splice(start..start + removed, splinter.bytes());
        }
        assert_loads_or_explains(bytes);
    }
}

#[test]
fn copies_share_their_meshes_and_commands() {
    let xml = br#"<repeat id="i" end="2"><node id="n{#i}"><torus/><script><command><trigger type="keystroke" value="a"/></command></script></node></repeat>"#;
    let setup = Setup { files: vec!["scene.xml".into()], ..Setup::default() };
    let scene = load(&setup, Files::sealed([("scene.xml".into(), Some(xml[..].into()))].into())).scene.unwrap();
    let [first, second] = &scene.root.children[..] else { panic!("two nodes are written") };
    assert!(Arc::ptr_eq(&first.parts[0], &second.parts[0]) && Arc::ptr_eq(&first.handlers()[0], &second.handlers()[0]));
}
