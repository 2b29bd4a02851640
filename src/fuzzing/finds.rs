//! What fuzzing has found, each at its smallest.

use crate::diagnostic::Limits;
use crate::scene::{Setup, load};
use crate::source::Files;
use crate::value::Color;
use crate::value::hub::HubEvent;
use crate::wire::hub::protocol::Reply;

#[test]
fn a_hub_cannot_name_a_session_that_no_recording_could_hold() {
    for (session, is_taken) in [(0, false), (1, true), (i64::MAX as u64, true), (1 << 63, false)] {
        let welcome = HubEvent::Welcome { session: 1, users: vec![(session, "a".into())], stored: Vec::new() };
        for news in [welcome, HubEvent::Joined(session, "a".into()), HubEvent::Left(session)] {
            let mut bytes = Vec::new();
            Reply::Event(news).encode(&mut bytes);
            assert_eq!(Reply::decode(&bytes[4..]).is_some(), is_taken, "{session}");
        }
    }
}

#[test]
fn hsl_gives_a_colour_for_any_numbers() {
    assert_eq!(Color::from_hsl(0.0, 1e308, 1e308), Color::WHITE);
    assert_eq!(Color::from_hsl(0.0, 1e308, 0.0), Color::BLACK);
}

#[test]
fn a_huge_path_is_refused_and_not_remembered() {
    let mut files = Files::sealed(Default::default());
    let problem = files.resolve(&"a".repeat(5000), "a.mtl".as_ref(), &Limits::default()).unwrap_err();
    assert!(problem.message.ends_with("is too long for a path"), "{problem}");
    assert!(files.into_snapshot().is_empty());
}

#[test]
fn components_nest_to_the_depth_limit_without_doubling_their_constants() {
    let diagnostics_of = |content: &str| {
        let files = super::files_in(format!("<scene>{content}</scene>").as_bytes(), "a.xml");
        load(&Setup { files: vec!["a.xml".into()], ..Setup::default() }, files).diagnostics
    };
    let level = |id: usize, inside: &str| format!("<template id='t{id}'><param id='n' value='0'/>{inside}</template>");
    let chain: String = (0..60).map(|id| level(id, &format!("<use href='#t{}' n='({{#n}} + 1)'/>", id + 1))).collect();
    assert!(diagnostics_of(&format!("{chain}{}<use href='#t0'/>", level(60, ""))).is_empty());
    let endless = diagnostics_of(&level(0, "<use href='#t0'/>"));
    assert!(endless[0].problem.message.contains("`depth` limit"), "{}", endless[0].problem);
}
