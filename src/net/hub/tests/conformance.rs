//! What all three hubs must do alike.

use super::*;
use crate::value::Value::{Bool, Int, Number};
use crate::value::hub::{Entry, avatar_stream};

macro_rules! on_every_hub {
    ($($test:ident with $limits:expr;)*) => {$(
        mod $test {
            use super::*;
            #[test]
            fn in_process() { $test(&TestHub::in_process($limits)); }
            #[test]
            fn serve() { $test(&TestHub::serve($limits)); }
            #[test]
            fn websocket() { $test(&TestHub::Web(TestServer::serve($limits))); }
            #[test_tools::test_needs(redis)]
            fn redis() { $test(&TestHub::redis($limits)); }
        }
    )*};
}

on_every_hub! {
    no_step_is_lost_and_all_hear_one_order with HubLimits::default();
    a_late_joiner_gets_the_state_and_no_old_events with HubLimits::default();
    joining_in_mid_traffic_leaves_no_gap with HubLimits::default();
    namesakes_stay_apart_and_keep_to_their_own_avatars with HubLimits::default();
    sums_are_exact_or_refused with HubLimits::default();
    any_name_and_value_comes_back_as_it_was with HubLimits::default();
    limits_refuse_only_what_grows with HubLimits { post_bytes: 700, client_bytes: 1000, room_bytes: 1500, ..Default::default() };
}

fn no_step_is_lost_and_all_hear_one_order(hub: &TestHub) {
    let mut users = ["ann", "bob", "cy", "di"].map(|name| hub.join(name));
    for round in 0..500 {
        for user in &mut users {
            user.post("game", "cheer", HubRequest::Pass([Int(round)].into()));
            user.post("game", "leader", set([Int(user.session as i64)]));
            user.post("game", "score", INC);
        }
    }
    let orders = users.each_mut().map(|user| {
        user.until(|user| user.score() == 2000);
        user.assert_steady_score();
        user.events
            .iter()
            .filter(|event| matches!(event, HubEvent::Changed(..) | HubEvent::Passed(..)))
            .collect::<Vec<_>>()
    });
    assert_eq!(orders[0].len(), 6000);
    assert!(orders.iter().all(|order| *order == orders[0]));
    let cheers =
        orders[0].iter().filter_map(|event| if let HubEvent::Passed(2, entry) = event { Some(entry) } else { None });
    assert!(cheers.map(|entry| entry.values[0].clone()).eq((0..500).map(Int)));
}

fn a_late_joiner_gets_the_state_and_no_old_events(hub: &TestHub) {
    let mut ann = hub.join("ann");
    ann.post("game", "cheer", HubRequest::Pass([].into()));
    ann.post("game", "score", INC);
    ann.post("ball", "pose", HubRequest::Refresh([Number(0.5)].into()));
    assert_eq!(ann.ask("game", "mode", set([Bool(true)])), Ok(vec![Bool(true)]));
    let mut bob = hub.join("bob");
    bob.ask("game", "score", INC).unwrap();
    let entry =
        |stream: &str, name: &str, value| Entry { stream: stream.into(), name: name.into(), values: [value].into() };
    let welcome = HubEvent::Welcome {
        session: 2,
        users: vec![(1, "ann".into()), (2, "bob".into())],
        stored: vec![
            entry("ball", "pose", Number(0.5)),
            entry("game", "mode", Bool(true)),
            entry("game", "score", Int(1)),
        ],
    };
    assert_eq!(bob.events, [welcome, HubEvent::Changed(2, entry("game", "score", Int(2)))]);
}

fn joining_in_mid_traffic_leaves_no_gap(hub: &TestHub) {
    let mut ann = hub.join("ann");
    let mut joiners: Vec<_> = (0..10)
        .map(|_| {
            (0..1000).for_each(|_| ann.post("game", "score", INC));
            hub.join("bob")
        })
        .collect();
    for joiner in &mut joiners {
        joiner.until(|user| user.score() == 10_000 && user.users.len() == 11);
        joiner.assert_steady_score();
    }
}

fn namesakes_stay_apart_and_keep_to_their_own_avatars(hub: &TestHub) {
    let [mut first, mut second] = ["ann", "ann"].map(|name| hub.join(name));
    assert_eq!([first.session, second.session], [1, 2]);
    first.ask(&avatar_stream(1), "hat", INC).unwrap();
    for stream in ["Avatar_1", "Avatar_02", "Avatar_99"] {
        for request in [INC, set([]), HubRequest::Refresh([].into()), HubRequest::Pass([].into())] {
            assert!(second.ask(stream, "hat", request).unwrap_err().contains("only an avatar's own user"));
        }
    }
    second.ask("Avatar_lounge", "hat", INC).unwrap();
    first.post("game", "score", INC);
    assert_eq!(first.close(), 0);
    second.until(|user| user.events.contains(&HubEvent::Left(1)));
    let third = hub.join("ann");
    assert_eq!((third.session, third.score(), third.users.len()), (3, 1, 2));
    assert!(third.stored.keys().map(|(stream, _)| stream).eq(["Avatar_lounge", "game"]));
}

fn sums_are_exact_or_refused(hub: &TestHub) {
    let mut ann = hub.join("ann");
    assert_eq!(ann.ask("game", "new", HubRequest::Add(Int(-3))), Ok(vec![Int(-3)]));
    let mut sum = |start: &[Value], step| {
        ann.ask("game", "sum", set(start.to_vec())).unwrap();
        let outcome = ann.ask("game", "sum", HubRequest::Add(step));
        assert_eq!(outcome.as_deref().unwrap_or(start), ann.stored[&("game".into(), "sum".into())]);
        outcome.ok().map(|values| values[0].clone())
    };
    assert_eq!(sum(&[], Number(0.5)), Some(Number(0.5)));
    assert_eq!(sum(&[Number(0.1)], Number(0.2)), Some(Number(0.1 + 0.2)));
    assert_eq!(sum(&[Number(f64::MAX)], Number(f64::MAX)), None);
    for other in [&[Value::text("1")][..], &[Value::text("four")], &[Bool(true)], &[Int(1), Int(2)]] {
        assert_eq!(sum(other, Int(1)), None);
    }
    for step in [Value::text("1"), Number(f64::NAN)] {
        assert_eq!(sum(&[Int(1)], step), None);
    }
    let edges = [i64::MIN, -(1 << 32), -1, 1, (1 << 32) - 1, (1 << 53) + 1, i64::MAX];
    for whole in edges {
        assert_eq!(sum(&[Int(whole)], Number(0.5)), Some(Number(whole as f64 + 0.5)));
        for step in edges {
            assert_eq!(sum(&[Int(whole)], Int(step)), whole.checked_add(step).map(Int));
        }
    }
}

fn any_name_and_value_comes_back_as_it_was(hub: &TestHub) {
    let names = ["", "a\0b\r\n", "../{*}", "']] error() --", "żółć 🩰", "Avatar_2\0", "Avatar_2\n"];
    let numbers = [Int(i64::MIN), Int(i64::MAX), Number(1.0), Number(5e-324), Number(f64::MAX), Bool(false)];
    let values: Vec<_> = numbers.into_iter().chain(names.map(Value::text)).collect();
    let mut ann = hub.join(names[1]);
    for name in names {
        assert_eq!(ann.ask(name, name, set(values.clone())).as_ref(), Ok(&values));
    }
    assert_eq!(ann.ask("a", "list", set([Value::list(values.clone())])).as_ref(), Ok(&values));
    assert!(ann.ask("a", "far", set([Number(f64::INFINITY)])).unwrap_err().contains("not finite"));
    let bob = hub.join("bob");
    assert_eq!((&bob.stored, &bob.users[&1]), (&ann.stored, &names[1].into()));
}

fn limits_refuse_only_what_grows(hub: &TestHub) {
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| hub.join(name));
    for bytes in [700, 2 << 20] {
        assert!(ann.ask("s", "a", HubRequest::Pass(filler(bytes).into())).unwrap_err().contains("`post_bytes`"));
    }
    ann.ask("Avatar_1", "a", set(filler(500))).unwrap();
    assert!(ann.ask("s", "b", set(filler(500))).unwrap_err().contains("`client_bytes` limit of 1000"));
    ann.ask("s", "b", set(filler(200))).unwrap();
    bob.ask("s", "c", set(filler(400))).unwrap();
    assert!(bob.ask("s", "d", set(filler(100))).unwrap_err().contains("`room_bytes` limit of 1500"));
    ann.ask("s", "c", set(filler(400))).unwrap();
    ann.close();
    bob.until(|user| user.users.len() == 1);
    bob.ask("s", "d", set(filler(500))).unwrap();
}
