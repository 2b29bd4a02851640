//! What only Redis does: passwords, databases, clusters, and the lifetime of keys.

use test_tools::test_needs;

use super::servers::free_port;
use super::*;
use crate::wire::hub::resp::RespValue;

const KEY: &str = "choreograph:{/room}";

fn keys(server: &TestServer) -> Vec<String> {
    let RespValue::List(keys) = server.ask(&["KEYS", "*"]) else { panic!("no list") };
    keys.iter().map(text).collect()
}

fn text(reply: &RespValue) -> String {
    let RespValue::Bytes(bytes) = reply else { panic!("{reply:?}") };
    String::from_utf8_lossy(bytes).into()
}

#[test_needs(redis)]
fn the_password_comes_from_the_address_or_the_token() {
    let user = "--user show on >p@ss ~choreograph:* &choreograph:* +@all -@dangerous";
    let options: Vec<_> = ["--requirepass", "sesame"].into_iter().chain(user.split(' ')).collect();
    let server = TestServer::redis_with(HubLimits::default(), &options);
    let nobody = || join_options("room", "ann", server.limits);
    assert!(User::open(&server.url(), nobody()).rejection().contains("wants a password"));
    let why = User::open(&server.url(), with_token("sesam")).rejection();
    assert!(why.contains("does not take") && !why.contains("sesam"));
    let mut ann = User::open(&server.url(), with_token("sesame")).welcomed();
    let mut bob = User::open(&format!("redis://show:p%40ss@127.0.0.1:{}/1", server.port), nobody()).welcomed();
    for user in [&mut ann, &mut bob] {
        assert_eq!((user.session, user.ask("game", "score", INC)), (1, Ok(vec![Value::Int(1)])));
    }
    assert_eq!(ann.ask("game", "score", INC), Ok(vec![Value::Int(2)]));
}

#[test_needs(redis)]
fn only_a_room_with_nothing_stored_expires() {
    let server = TestServer::redis(HubLimits::default());
    let is_expiring = || server.ask(&["TTL", KEY]) != RespValue::Integer(-1);
    let mut ann = server.join("room", "ann");
    ann.ask("Avatar_1", "hat", INC).unwrap();
    assert!(is_expiring());
    ann.ask("game", "score", INC).unwrap();
    assert!(!is_expiring());
}

#[test_needs(redis)]
fn a_user_who_leaves_leaves_nothing_behind() {
    let server = TestServer::redis(HubLimits::default());
    let mut ann = server.join("room", "ann");
    let fields = server.ask(&["HLEN", KEY]);
    let mut bob = server.join("room", "bob");
    (0..9000).for_each(|index| bob.post("Avatar_2", &index.to_string(), set([])));
    bob.until(|user| user.stored.len() == 9000);
    bob.close();
    ann.until(|user| user.events.contains(&HubEvent::Left(2)));
    assert_eq!((server.ask(&["HLEN", KEY]), keys(&server)), (fields, vec![KEY.into()]));
}

/// A kill can stop Redis in the middle of a write to its log. Any damage shows only two restarts later.
#[test_needs(redis)]
fn a_torn_log_takes_no_step_and_adds_none() {
    for torn_bytes in [1, 20, 150] {
        let mut server = TestServer::redis(HubLimits { silence_ms: 600_000, ..Default::default() });
        let mut ann = server.join("room", "ann");
        (0..2).for_each(|_| _ = ann.ask("game", "score", INC).unwrap());
        server.stop();
        ann.until(|user| user.absences() > 0);
        drop(ann);
        let log = server.folder.path().join("appendonlydir/appendonly.aof.1.incr.aof");
        let bytes = std::fs::read(&log).unwrap();
        std::fs::write(&log, &bytes[..bytes.len() - torn_bytes]).unwrap();
        for _ in 0..2 {
            server.start();
            let mut bob = server.join("room", "bob");
            assert_eq!(bob.score(), 1);
            bob.ask("game", "other", INC).unwrap();
            bob.close();
            server.stop();
        }
    }
}

#[test_needs(redis)]
fn a_step_needs_no_transaction_even_with_a_replica() {
    let server = TestServer::redis(HubLimits::default());
    let _replica = TestServer::redis_with(server.limits, &["--replicaof", "127.0.0.1", &server.port.to_string()]);
    until(|| text(&server.ask(&["INFO", "replication"])).contains("connected_slaves:1"));
    let log = server.folder.path().join("appendonlydir/appendonly.aof.1.incr.aof");
    let count = |command| String::from_utf8_lossy(&std::fs::read(&log).unwrap()).matches(command).count();
    let mut ann = server.join("room", "ann");
    ann.ask("game", "score", INC).unwrap();
    let (transactions, writes) = (count("MULTI"), count("HSET"));
    ann.ask("game", "score", INC).unwrap();
    assert!(count("MULTI") == transactions && count("HSET") > writes);
}

#[test_needs(redis)]
fn a_room_of_another_version_is_left_alone() {
    let server = TestServer::redis(HubLimits::default());
    server.ask(&["HSET", KEY, "version", "9"]);
    assert!(User::open(&server.url(), join_options("room", "ann", server.limits)).rejection().contains("version 9"));
    assert_eq!((keys(&server).len(), server.ask(&["HLEN", KEY])), (1, RespValue::Integer(1)));
}

#[test_needs(redis)]
fn a_full_redis_loses_no_step() {
    let server = TestServer::redis(HubLimits::default());
    let mut ann = server.join("room", "ann");
    server.ask(&["CONFIG", "SET", "maxmemory", "1"]);
    (0..100).for_each(|_| ann.post("game", "score", INC));
    ann.until(|user| user.count(|event| matches!(event, HubEvent::Away(why) if why.contains("OOM"))) > 0);
    server.ask(&["CONFIG", "SET", "maxmemory", "0"]);
    ann.ask("game", "end", INC).unwrap();
    assert_eq!(ann.score(), 100);
}

#[test_needs(redis)]
fn a_cluster_has_each_room_in_one_slot() {
    let buses = [free_port(), free_port()].map(|port| port.to_string());
    let node = |bus| TestServer::redis_with(HubLimits::default(), &["--cluster-enabled", "yes", "--cluster-port", bus]);
    let (first, second) = (node(&buses[0]), node(&buses[1]));
    first.ask(&["CLUSTER", "ADDSLOTSRANGE", "0", "8191"]);
    second.ask(&["CLUSTER", "ADDSLOTSRANGE", "8192", "16383"]);
    first.ask(&["CLUSTER", "MEET", "127.0.0.1", &second.port.to_string(), &buses[1]]);
    until(|| [&first, &second].iter().all(|node| text(&node.ask(&["CLUSTER", "INFO"])).contains("cluster_state:ok")));
    for room in ["", "a", "b", "c", "}", "{}", "{a}{b}", "ż *"] {
        let [mut ann, mut bob] = [&first, &second].map(|node| node.join(room, "ann"));
        ann.post("game", "score", INC);
        bob.until(|user| user.score() == 1);
    }
    assert!(!keys(&first).is_empty() && !keys(&second).is_empty());
}
