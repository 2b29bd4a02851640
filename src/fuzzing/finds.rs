//! What fuzzing has found, each at its smallest.

use crate::diagnostic::Limits;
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
