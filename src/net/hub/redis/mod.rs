//! One conversation with Redis or Valkey. One connection calls `room.lua`, which holds the rules;
//! another hears what that publishes. It subscribes before joining, so no news falls in between.

mod connection;

use std::io;
use std::time::Instant;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::address::Login;
use super::allowance::Allowance;
use super::link::{Link, denial, set_patience};
use super::mailbox::{Errand, Mailbox};
use crate::value::hub::{HubEvent, Post, Session};
use crate::wire::hub::bytes::{Reader, written};
use crate::wire::hub::protocol::{Reply, Terms, VERSION, heartbeat, request_tag};
use crate::wire::hub::resp::Answer;
use crate::wire::hub::{MOST_REMEMBERED, Refusal, weight};
use connection::Connection;

const SCRIPT: &str = include_str!("room.lua");

/// Ends well only after a goodbye.
pub fn converse(link: &Link, login: &Login) -> io::Result<()> {
    // A cluster places a key by what is between its braces, which must be neither empty nor cut short by the name.
    let key = format!("choreograph:{{/{}}}", utf8_percent_encode(&link.visitor.room, NON_ALPHANUMERIC));
    // Unlike keys, channels are common to all databases.
    let channel = format!("{key}:news:{}", login.database);
    let (mut commands, mut subscription) = Connection::pair(link, login, &key)?;
    subscription.ask(&["SSUBSCRIBE", &channel])?;
    let Answer::Bytes(digest) = commands.ask(&["SCRIPT", "LOAD", SCRIPT])? else { return Err(unexpected()) };
    let sockets = [commands.socket().try_clone()?, subscription.socket().try_clone()?];
    let mut script = Script { link, commands, digest, key, channel };

    let (terms, welcome, bytes, edition) = script.join()?;
    sockets.iter().try_for_each(|socket| set_patience(socket, link.visitor.limits.silence()))?;
    link.mailbox.admit(terms, welcome, bytes);
    link.talk(&sockets.each_ref(), || listen(subscription, &link.mailbox, terms.session, edition), || script.speak())
}

fn unexpected() -> io::Error {
    io::Error::other("Redis gave an answer that makes no sense here")
}

fn dropped() -> io::Error {
    io::Error::other("it had stopped counting this copy as present")
}

fn number(number: impl ToString) -> Vec<u8> {
    number.to_string().into()
}

struct Script<'a> {
    link: &'a Link,
    commands: Connection,
    digest: Vec<u8>,
    key: String,
    channel: String,
}

impl Script<'_> {
    /// Gives what follows the first word of the answer, unless that word is bad news.
    fn call(&mut self, verb: &str, arguments: &[Vec<u8>]) -> io::Result<Vec<Answer>> {
        let limits = self.link.visitor.limits;
        let numbers = [number(VERSION), number(limits.silence_ms), number(MOST_REMEMBERED)];
        let mut words = vec![&b"EVALSHA"[..], &self.digest, b"1", self.key.as_bytes()];
        words.extend([verb.as_bytes(), &self.link.secret, self.channel.as_bytes()]);
        words.extend(numbers.iter().chain(arguments).map(Vec::as_slice));
        let Answer::List(mut answer) = self.commands.ask(&words)? else { return Err(unexpected()) };
        let [Answer::Bytes(word), rest @ ..] = &answer[..] else { return Err(unexpected()) };
        match (&word[..], rest) {
            (b"absent", _) => Err(dropped()),
            (b"crowded", _) => Err(denial(limits.crowded())),
            (b"version", [Answer::Integer(theirs)]) => Err(denial(format!(
                "the room has version {theirs} of the format and this copy version {VERSION}; \
                 run the same choreograph everywhere, or choose another `--room`"
            ))),
            _ => Ok(answer.split_off(1)),
        }
    }

    /// Gives the terms, the welcome, its size, and the last edition of the news that it takes in.
    fn join(&mut self) -> io::Result<(Terms, HubEvent, usize, u64)> {
        let Link { visitor, mailbox, .. } = self.link;
        let arguments = [visitor.name.as_bytes().into(), number(mailbox.highest_sent()), number(visitor.limits.users)];
        use Answer::{Bytes, Integer};
        let [Integer(done), Integer(is_known), Bytes(bytes), Integer(edition)] = &self.call("join", &arguments)?[..]
        else {
            return Err(unexpected());
        };
        let Some(Reply::Event(HubEvent::Welcome { session, mut users, mut stored })) = Reply::decode(bytes) else {
            return Err(unexpected());
        };
        // Redis gives a hash in no order.
        users.sort();
        stored.sort_by(|a, b| (&a.stream, &a.name).cmp(&(&b.stream, &b.name)));
        let (done, silence_ms) = (done.cast_unsigned(), visitor.limits.silence_ms);
        let terms = Terms { session, done, silence_ms, is_known: *is_known == 1 };
        Ok((terms, HubEvent::Welcome { session, users, stored }, bytes.len(), edition.cast_unsigned()))
    }

    /// Redis cannot slow one client down, so each holds itself to the rate.
    fn speak(&mut self) -> io::Result<()> {
        let Link { visitor, mailbox, .. } = self.link;
        let mut allowance = Allowance::new(visitor.limits.rate, Instant::now());
        loop {
            let pause = allowance.wait(Instant::now());
            match mailbox.errand(heartbeat(visitor.limits.silence()), pause) {
                Errand::Send(posts) => {
                    allowance.spend(posts.iter().map(|(_, post)| weight(post)).sum(), Instant::now());
                    self.post(&posts)?;
                }
                Errand::SayGoodbye => return self.call("leave", &[]).map(drop),
                Errand::HangUp => return Ok(()),
            }
        }
    }

    fn post(&mut self, posts: &[(u64, Post)]) -> io::Result<()> {
        let Link { visitor, mailbox, .. } = self.link;
        let mut arguments = vec![number(visitor.limits.client_bytes), number(visitor.limits.room_bytes)];
        for (number, post) in posts {
            arguments.extend([
                written(|head| head.tag(request_tag(&post.request)).number(*number).number(weight(post))),
                written(|key| key.text(&post.stream).text(&post.name)),
                written(|values| values.values(post.request.values())),
            ]);
        }
        let refused = |answer: &Answer| {
            let Answer::List(pair) = answer else { return None };
            let [Answer::Integer(place), Answer::Bytes(why)] = &pair[..] else { return None };
            let refusal = match &why[..] {
                b"avatar" => Refusal::AnothersAvatar,
                b"number" => Refusal::NotANumber,
                b"overflow" => Refusal::Overflow,
                b"client" => Refusal::ClientFull(visitor.limits.client_bytes),
                b"room" => Refusal::RoomFull(visitor.limits.room_bytes),
                _ => return None,
            };
            Some(refusal.of(&posts.get(*place as usize)?.1))
        };
        let refusals: Option<Vec<_>> = self.call("post", &arguments)?.iter().map(refused).collect();
        mailbox.deliver(&mut refusals.ok_or_else(unexpected)?, 0)?;
        posts.last().inspect(|(number, _)| mailbox.confirm(*number));
        Ok(())
    }
}

fn listen(mut subscription: Connection, mailbox: &Mailbox, own: Session, mut last_edition: u64) -> io::Result<()> {
    let (mut news, mut bytes) = (Vec::new(), 0);
    loop {
        let Answer::List(message) = subscription.receive()? else { return Err(unexpected()) };
        // A node that gives up the room's slot ends the subscription with a message of another shape.
        let [_, _, Answer::Bytes(published)] = &message[..] else { return Err(io::Error::other("the room has moved")) };
        let mut reader = Reader(published);
        let edition = reader.number().ok_or_else(unexpected)?;
        if edition > last_edition + 1 {
            return Err(io::Error::other("some of its news went missing"));
        }
        while edition > last_edition && !reader.0.is_empty() {
            match reader.counted().and_then(Reply::decode) {
                Some(Reply::Event(HubEvent::Left(session))) if session == own => return Err(dropped()),
                Some(Reply::Event(item)) => news.push(item),
                _ => return Err(unexpected()),
            }
        }
        (last_edition, bytes) = (last_edition.max(edition), bytes + published.len());
        if !subscription.has_more() || news.len() >= 256 {
            mailbox.deliver(&mut news, std::mem::take(&mut bytes))?;
        }
    }
}
