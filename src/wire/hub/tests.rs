use std::collections::BTreeMap;

use proptest::prelude::*;

use super::framing::FrameReader;
use super::protocol::{Hello, PREAMBLE, Reply, Request};
use super::*;
use crate::value::hub::{Entry, HubEvent, HubRequest, Post, Values};
use crate::value::{Text, Value};

fn post(name: &str, request: HubRequest) -> Post {
    Post { stream: "game".into(), name: name.into(), request }
}

fn pose(step: i64) -> Post {
    post("pose", HubRequest::Refresh([Value::Int(step)].into()))
}

fn inc(name: &str) -> Post {
    post(name, HubRequest::Add(Value::Int(1)))
}

fn hello(room: &str, secret: u128) -> Hello {
    Hello { token: "".into(), room: room.into(), name: "ann".into(), secret: secret.to_le_bytes(), sent: 0 }
}

fn values() -> impl Strategy<Value = Values> {
    use proptest::num::f64::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
    let value = prop_oneof![
        any::<bool>().prop_map(Value::Bool),
        any::<i64>().prop_map(Value::Int),
        (POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO).prop_map(Value::Number),
        "(?s).{0,30}".prop_map(Value::text),
    ];
    prop::collection::vec(value, 0..6).prop_map(Values::from)
}

fn welcome(name: &str, values: Values) -> Reply {
    let stored = vec![Entry { stream: name.into(), name: name.into(), values }];
    Reply::Event(HubEvent::Welcome { session: 2, users: vec![(2, name.into())], stored })
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn frames_come_back_exactly_however_they_are_cut(name in "(?s).{0,30}", values in values(), piece in 1..40usize) {
        let (request, reply) = (Request::Post(7, post(&name, HubRequest::Set(values.clone()))), welcome(&name, values));
        let mut bytes = PREAMBLE.to_vec();
        request.encode(&mut bytes);
        reply.encode(&mut bytes);
        let (mut frames, mut whole) = (FrameReader::default(), Vec::new());
        for piece in bytes.chunks(piece) {
            frames.fill(piece).unwrap();
            while let Some(frame) = frames.take(10_000).unwrap() {
                whole.push(frame.to_vec());
            }
        }
        // Printing tells -0 from 0.
        let decoded = (Request::decode(&whole[0]), Reply::decode(&whole[1]));
        prop_assert_eq!(format!("{decoded:?}"), format!("{:?}", (Some(request), Some(reply))));
    }

    #[test]
    fn no_bytes_make_a_decoder_panic(values in values(), damage in any::<Vec<(usize, u8)>>(), cut: usize) {
        let (mut request, mut reply) = (Vec::new(), Vec::new());
        Request::Post(7, post("a", HubRequest::Set(values.clone()))).encode(&mut request);
        welcome("a", values).encode(&mut reply);
        let resp_reply = b"....*3\r\n$2\r\nab\r\n*1\r\n:-5\r\n-ERR no\r\n".to_vec();
        for mut bytes in [request, reply, resp_reply].map(|bytes| bytes[4..].to_vec()) {
            let (length, cut) = (bytes.len(), cut % bytes.len());
            prop_assert!(Request::decode(&bytes[..cut]).is_none() && Reply::decode(&bytes[..cut]).is_none());
            for (place, byte) in &damage {
                bytes[place % length] = *byte;
                let _ = (Request::decode(&bytes), Reply::decode(&bytes), resp::read(&mut &bytes[..]));
                Ledger::new(HubLimits::default()).restore(&bytes[cut..], &bytes);
            }
        }
    }
}

#[test]
fn answers_that_claim_too_much_are_errors() {
    for claim in ["$9223372036854775807\r\nab", "*9223372036854775807\r\n:1\r\n", &"*1\r\n".repeat(100_000)] {
        assert!(resp::read(&mut claim.as_bytes()).is_err());
    }
}

#[test]
fn a_waiting_refresh_gives_way_without_overtaking() {
    let mut outbox = Outbox::default();
    [pose(1), inc("score"), pose(2), inc("pose"), pose(3)].into_iter().for_each(|post| outbox.push(post).unwrap());
    assert_eq!(outbox.send(), [(2, inc("score")), (3, pose(2)), (4, inc("pose")), (5, pose(3))]);
    outbox.push(pose(4)).unwrap();
    outbox.rewind();
    outbox.confirm(4);
    assert_eq!(outbox.send(), [(5, pose(3)), (6, pose(4))]);
    outbox.confirm(6);
    assert_eq!((outbox.waiting(), outbox.can_send(), outbox.highest_sent()), (0, false, 6));
}

#[test]
fn a_full_outbox_refuses_the_new_and_keeps_the_old() {
    let (mut outbox, large) =
        (Outbox::default(), post("a", HubRequest::Pass([Value::text("x".repeat(1 << 20))].into())));
    assert_eq!((0..100).filter(|_| outbox.push(large.clone()).is_ok()).count(), 63);
    assert_eq!((outbox.send(), outbox.can_send()), (vec![(1, large)], false));
}

#[test]
fn cues_speak_for_other_users() {
    let mut hub = LocalHub::new("ann".into(), HubLimits::default());
    assert_eq!([hub.join(7, "guest".into()), hub.join(7, "again".into()), hub.part(1)], [true, false, false]);
    hub.post(7, inc("score"));
    assert_eq!([hub.part(7), hub.part(7)], [true, false]);
    hub.post(7, inc("score"));
    let events = hub.take_events();
    assert!(matches!(
        events[..],
        [
            HubEvent::Welcome { session: 1, .. },
            HubEvent::Joined(7, _),
            HubEvent::Changed(7, _),
            HubEvent::Left(7),
            HubEvent::Refused(_)
        ]
    ));
}

#[derive(Default)]
struct Disk(BTreeMap<Vec<u8>, Vec<u8>>);

impl Disk {
    /// Saves a ledger, and loads it again as a restarted hub would.
    fn restart(&mut self, mut ledger: Ledger, limits: HubLimits) -> Ledger {
        for (key, value) in ledger.changes() {
            self.0.remove(&key);
            self.0.extend(value.map(|value| (key, value)));
        }
        let mut ledger = Ledger::new(limits);
        self.0.iter().for_each(|(key, value)| ledger.restore(key, value).unwrap());
        ledger
    }
}

#[test]
fn the_store_keeps_its_format() {
    let (mut ledger, mut disk) = (Ledger::new(HubLimits::default()), Disk::default());
    ledger.join(&hello("a", u128::from_le_bytes(*b"sixteen letters!"))).unwrap();
    ledger.apply(&"a".into(), 1, 5, inc("n")).unwrap();
    disk.restart(ledger, HubLimits::default());
    let expected: [(&[u8], &[u8]); 3] = [
        (b"\x01\0\0\0am\x01\0\0\0\0\0\0\0", b"sixteen letters!\x03\0\0\0ann\x05\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"),
        (b"\x01\0\0\0ar", b"\x01\0\0\0\0\0\0\0"),
        (b"\x01\0\0\0av\x04\0\0\0game\x01\0\0\0n", b"\x01\0\0\0\0\0\0\0\x01\0\0\0\x02\x01\0\0\0\0\0\0\0"),
    ];
    assert_eq!(disk.0, expected.map(|(key, value)| (key.to_vec(), value.to_vec())).into());
}

#[test]
fn only_refreshes_may_be_told_before_they_are_saved() {
    let (mut ledger, room) = (Ledger::new(HubLimits::default()), Text::from("a"));
    ledger.join(&hello("a", 1)).unwrap();
    let posts = [pose(1), inc("n"), post("n", HubRequest::Set([].into())), post("n", HubRequest::Pass([].into()))];
    let must_save = (1..).zip(posts).map(|(number, post)| {
        ledger.changes();
        ledger.apply(&room, 1, number, post).unwrap();
        ledger.must_save()
    });
    assert!(must_save.eq([false, true, true, true]));
    let mut ledger = Disk::default().restart(ledger, HubLimits::default());
    assert_eq!(ledger.apply(&room, 1, 4, inc("n")), None);
}

#[test]
fn the_store_stays_bounded_as_copies_vanish() {
    let (limits, room) = (HubLimits::default(), Text::from("a"));
    let (mut ledger, mut disk, last) = (Ledger::new(limits), Disk::default(), MAX_REMEMBERED as u64 + 50);
    for session in 1..=last {
        ledger.join(&hello("a", session.into())).unwrap();
        ledger.apply(&room, session, 3, Post { stream: crate::value::hub::avatar_stream(session), ..inc("hat") });
        ledger.leave(&room, session, false).unwrap();
        if session % 350 == 0 {
            ledger = disk.restart(ledger, limits);
        }
    }
    assert_eq!(disk.0.len(), 1 + MAX_REMEMBERED);
    let mut rejoin = |secret| {
        let (admission, _) = ledger.join(&Hello { sent: 9, ..hello("a", secret) }).unwrap();
        (admission.session, admission.done, admission.is_known)
    };
    assert_eq!([rejoin(51), rejoin(50)], [(51, 3, true), (last + 1, 9, false)]);
}

#[test]
fn only_a_bare_room_makes_way_for_a_new_one() {
    let limits = HubLimits { rooms: 2, ..Default::default() };
    let (mut ledger, mut disk) = (Ledger::new(limits), Disk::default());
    ledger.join(&hello("kept", 1)).unwrap();
    ledger.apply(&"kept".into(), 1, 1, inc("n")).unwrap();
    ledger.leave(&"kept".into(), 1, true).unwrap();
    ledger.join(&hello("bare", 1)).unwrap();
    assert!(ledger.join(&hello("new", 1)).unwrap_err().contains("`rooms` limit of 2"));
    ledger.leave(&"bare".into(), 1, false).unwrap();
    ledger = disk.restart(ledger, limits);
    ledger.join(&hello("new", 1)).unwrap();
    ledger = disk.restart(ledger, limits);
    assert_eq!(["kept", "bare", "new"].map(|room| ledger.welcome(room, 1).is_some()), [true, false, true]);
}

#[test]
fn limits_are_assigned_by_name() {
    let mut limits = HubLimits::default();
    limits.assign("rate=10_000").unwrap();
    assert_eq!(limits, HubLimits { rate: 10_000, ..Default::default() });
    assert!(limits.assign("room=1").unwrap_err().to_string().contains("did you mean `rooms`?"));
    assert!(limits.assign("users=0").unwrap_err().to_string().contains("from 1 to"));
}
