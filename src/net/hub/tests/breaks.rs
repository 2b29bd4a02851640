//! What both network hubs must do when connections break, clients misbehave, or the hub restarts.

use super::proxy::Proxy;
use super::*;

macro_rules! on_both_hubs {
    ($($test:ident with $limits:expr;)*) => {$(
        mod $test {
            use super::*;
            #[test]
            fn serve() { $test(TestServer::serve($limits)); }
            #[test_tools::test_needs(redis)]
            fn redis() { $test(TestServer::redis($limits)); }
        }
    )*};
}

on_both_hubs! {
    cuts_at_any_byte_count_each_step_once with HubLimits::default();
    restarts_count_each_step_once with HubLimits::default();
    a_silent_user_leaves_and_can_come_back with impatient();
    who_is_not_back_after_a_restart_leaves with impatient();
    an_emptied_hub_gives_new_sessions with HubLimits::default();
    a_copy_that_reads_no_events_holds_up_nobody with HubLimits { backlog_bytes: 1 << 20, rate: 1 << 30, ..Default::default() };
    a_fast_sender_is_slowed_and_loses_nothing with HubLimits { rate: 300_000, ..Default::default() };
    rooms_are_apart_and_have_a_size with HubLimits { users: 1, ..Default::default() };
}

fn impatient() -> HubLimits {
    HubLimits { silence_ms: 1500, ..Default::default() }
}

fn join_through(proxy: &Proxy, server: &TestServer) -> User {
    User::open(&server.url_at(proxy.port), join_options("room", "bob", server.limits)).welcomed()
}

fn cuts_at_any_byte_count_each_step_once(server: TestServer) {
    let mut ann = server.join("room", "ann");
    let proxies = [1, 2, 3].map(|seed| Proxy::cutting(server.port, seed, 1..80_000));
    let mut users = proxies.each_ref().map(|proxy| join_through(proxy, &server));
    let mut steps = 0;
    until(|| {
        for user in &mut users {
            // Keep the backlog small enough that some connection carries all of it before it is cut.
            user.listen();
            if steps - user.score() < 300 {
                for _ in 0..20 {
                    steps += 1;
                    user.post("game", "step", HubRequest::Pass([Value::Int(steps)].into()));
                    user.post("game", "score", INC);
                }
            }
        }
        users.iter().all(|user| user.welcomes() > 4)
    });
    for user in &mut users {
        user.until(|user| user.score() >= steps);
        user.assert_steady_score();
    }
    assert_eq!(users.each_ref().map(|user| user.session), [2, 3, 4]);
    users.into_iter().for_each(|user| _ = user.close());
    assert_eq!(ann.ask("game", "score", INC), Ok(vec![Value::Int(steps + 1)]));
    assert_eq!(ann.count(|event| matches!(event, HubEvent::Passed(..))), steps as usize);
}

fn restarts_count_each_step_once(mut server: TestServer) {
    let mut users = ["ann", "bob"].map(|name| server.join("room", name));
    let step = |users: &mut [User]| {
        users.iter_mut().for_each(|user| (0..500).for_each(|_| user.post("game", "score", INC)));
    };
    for round in 0..4 {
        step(&mut users);
        users[0].until(|user| user.score() > round * 2000);
        server.stop();
        step(&mut users);
        server.start();
        users.iter_mut().for_each(|user| user.until(|user| user.welcomes() > round as usize + 1));
    }
    for user in &mut users {
        user.until(|user| user.score() >= 8000);
        user.assert_steady_score();
        assert_eq!(user.count(|event| matches!(event, HubEvent::Left(_))), 0);
    }
    assert_eq!(users.map(|user| (user.session, user.close())), [(1, 0), (2, 0)]);
    assert_eq!(server.join("room", "cy").score(), 8000);
}

fn a_silent_user_leaves_and_can_come_back(server: TestServer) {
    let (mut ann, proxy) = (server.join("room", "ann"), Proxy::whole(server.port));
    let mut bob = join_through(&proxy, &server);
    bob.ask("Avatar_2", "hat", INC).unwrap();
    bob.post("game", "score", INC);
    proxy.block(true);
    bob.until(|user| user.absences() > 0);
    for step in 0..100 {
        bob.post("ball", "pose", HubRequest::Refresh([Value::Int(step)].into()));
        bob.post("game", "score", INC);
    }
    ann.until(|user| user.events.contains(&HubEvent::Left(2)));
    proxy.block(false);
    assert_eq!(bob.ask("Avatar_2", "hat", INC), Ok(vec![Value::Int(1)]));
    assert_eq!((bob.session, bob.score(), bob.absences()), (2, 101, 1));
    assert_eq!(bob.count(|event| matches!(event, HubEvent::Changed(_, entry) if entry.name == "pose")), 1);
    ann.until(|user| user.users.contains_key(&2));
}

fn who_is_not_back_after_a_restart_leaves(mut server: TestServer) {
    let (mut ann, mut bob) = (server.join("room", "ann"), server.join("room", "bob"));
    server.stop();
    bob.until(|user| user.absences() > 0);
    drop(bob);
    server.start();
    ann.until(|user| user.welcomes() > 1 && !user.users.contains_key(&2));
    assert_eq!(ann.session, 1);
}

fn an_emptied_hub_gives_new_sessions(mut server: TestServer) {
    server.join("room", "ann").close();
    let mut bob = server.join("room", "bob");
    bob.ask("game", "score", INC).unwrap();
    server.stop();
    bob.until(|user| user.absences() > 0);
    bob.post("Avatar_2", "hat", INC);
    bob.post("game", "score", HubRequest::Add(Value::Int(10)));
    server.folder = tempfile::tempdir().unwrap();
    server.start();
    bob.until(|user| user.score() == 10);
    assert_eq!(bob.session, 1);
    assert!(bob.stored.contains_key(&("Avatar_1".into(), "hat".into())));
}

fn a_copy_that_reads_no_events_holds_up_nobody(server: TestServer) {
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| server.join("room", name));
    for _ in 0..60 {
        ann.ask("game", "noise", HubRequest::Pass(filler(60_000).into())).unwrap();
    }
    ann.ask("game", "score", INC).unwrap();
    bob.until(|user| user.score() == 1);
    assert_eq!((ann.absences(), bob.absences(), bob.session), (0, 1, 2));
    assert!(bob.count(|event| matches!(event, HubEvent::Passed(..))) < 30);
}

fn a_fast_sender_is_slowed_and_loses_nothing(server: TestServer) {
    let (mut ann, start) = (server.join("room", "ann"), Instant::now());
    // Three seconds' worth, of which one second's and one window may go at once.
    for _ in 0..90 {
        ann.post("game", "noise", HubRequest::Pass(filler(10_000).into()));
        ann.post("game", "score", INC);
    }
    ann.until(|user| user.score() == 90);
    assert!(start.elapsed() > Duration::from_secs(1));
    assert_eq!(ann.absences(), 0);
}

fn rooms_are_apart_and_have_a_size(server: TestServer) {
    let mut users = ["", "a", "a}b", "a%7Db", "../*"].map(|room| server.join(room, "ann"));
    for user in &mut users {
        assert_eq!((user.session, user.ask("game", "score", INC)), (1, Ok(vec![Value::Int(1)])));
    }
    let mut bob = User::open(&server.url(), join_options("a", "bob", server.limits));
    assert!(bob.rejection().contains("`users` limit of 1"));
    drop(users);
    assert_eq!(bob.welcomed().score(), 1);
}
