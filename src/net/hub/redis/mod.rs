//! The client of a Redis or Valkey hub. One connection calls `room.lua`, which enforces the rules. A second one
//! subscribes to the events that the script publishes. The client subscribes before it joins, so it misses no event.

mod connection;

use std::io;
use std::time::Instant;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::address::RedisLogin;
use super::client::{Client, rejection};
use super::queues::{ClientQueues, WriterTask};
use super::rate_limiter::RateLimiter;
use super::socket::set_timeouts;
use crate::value::hub::{HubEvent, Post, Session};
use crate::wire::hub::bytes::{Reader, written};
use crate::wire::hub::protocol::{Admission, Reply, VERSION, heartbeat_interval, request_tag};
use crate::wire::hub::resp::RespValue;
use crate::wire::hub::{MAX_REMEMBERED, Refusal, weight};
use connection::Connection;

const SCRIPT: &str = include_str!("room.lua");

/// Runs one connection to the hub. Returns `Ok` only after the client has left on purpose.
pub fn run_connection(client: &Client, login: &RedisLogin) -> io::Result<()> {
    // A cluster hashes the part of a key between braces. The `/` keeps that part from being empty, and percent-encoding
    // keeps a `}` in the name from ending it.
    let key = format!("choreograph:{{/{}}}", utf8_percent_encode(&client.options.room, NON_ALPHANUMERIC));
    // Unlike keys, channels are common to all databases.
    let channel = format!("{key}:news:{}", login.database);
    let (mut commands, mut subscription) = Connection::pair(client, login, &key)?;
    subscription.query(&["SSUBSCRIBE", &channel])?;
    let RespValue::Bytes(digest) = commands.query(&["SCRIPT", "LOAD", SCRIPT])? else { return Err(unexpected()) };
    let sockets = [commands.socket().try_clone()?, subscription.socket().try_clone()?];
    let mut script = Script { client, commands, digest, key, channel };

    let (admission, welcome, bytes, sequence) = script.join()?;
    sockets.iter().try_for_each(|socket| set_timeouts(socket, client.options.limits.silence()))?;
    client.queues.admit(admission, welcome, bytes);
    client.run_duplex(
        &sockets.each_ref(),
        || read_events(subscription, &client.queues, admission.session, sequence),
        || script.write_posts(),
    )
}

fn unexpected() -> io::Error {
    io::Error::other("Redis gave an answer that makes no sense here")
}

fn timed_out() -> io::Error {
    io::Error::other("it had stopped counting this copy as present")
}

fn number(number: impl ToString) -> Vec<u8> {
    number.to_string().into()
}

struct Script<'a> {
    client: &'a Client,
    commands: Connection,
    digest: Vec<u8>,
    key: String,
    channel: String,
}

impl Script<'_> {
    /// Calls the script, and returns its reply without the leading status word. A status of failure becomes an error.
    fn call(&mut self, verb: &str, arguments: &[Vec<u8>]) -> io::Result<Vec<RespValue>> {
        let limits = self.client.options.limits;
        let numbers = [number(VERSION), number(limits.silence_ms), number(MAX_REMEMBERED)];
        let mut words = vec![&b"EVALSHA"[..], &self.digest, b"1", self.key.as_bytes()];
        words.extend([verb.as_bytes(), &self.client.secret, self.channel.as_bytes()]);
        words.extend(numbers.iter().chain(arguments).map(Vec::as_slice));
        let RespValue::List(mut reply) = self.commands.query(&words)? else { return Err(unexpected()) };
        let [RespValue::Bytes(word), rest @ ..] = &reply[..] else { return Err(unexpected()) };
        match (&word[..], rest) {
            (b"absent", _) => Err(timed_out()),
            (b"crowded", _) => Err(rejection(limits.room_full_message())),
            (b"version", [RespValue::Integer(theirs)]) => Err(rejection(format!(
                "the room has version {theirs} of the format and this copy version {VERSION}; \
                 run the same choreograph everywhere, or choose another `--room`"
            ))),
            _ => Ok(reply.split_off(1)),
        }
    }

    /// Joins the room. Returns the admission, the welcome, the welcome's encoded size, and the sequence number of the
    /// last publication that the welcome includes.
    fn join(&mut self) -> io::Result<(Admission, HubEvent, usize, u64)> {
        let Client { options, queues, .. } = self.client;
        let arguments = [options.name.as_bytes().into(), number(queues.highest_sent()), number(options.limits.users)];
        use RespValue::{Bytes, Integer};
        let [Integer(done), Integer(is_known), Bytes(bytes), Integer(sequence)] = &self.call("join", &arguments)?[..]
        else {
            return Err(unexpected());
        };
        let Some(Reply::Event(HubEvent::Welcome { session, mut users, mut stored })) = Reply::decode(bytes) else {
            return Err(unexpected());
        };
        // Redis returns a hash's fields in no fixed order.
        users.sort();
        stored.sort_by(|a, b| (&a.stream, &a.name).cmp(&(&b.stream, &b.name)));
        let (done, silence_ms) = (done.cast_unsigned(), options.limits.silence_ms);
        let admission = Admission { session, done, silence_ms, is_known: *is_known == 1 };
        Ok((admission, HubEvent::Welcome { session, users, stored }, bytes.len(), sequence.cast_unsigned()))
    }

    /// Sends posts and heartbeats until the connection ends. Redis cannot throttle one client, so each client limits
    /// its own rate.
    fn write_posts(&mut self) -> io::Result<()> {
        let Client { options, queues, .. } = self.client;
        let mut rate_limiter = RateLimiter::new(options.limits.rate, Instant::now());
        loop {
            let pause = rate_limiter.delay(Instant::now());
            match queues.next_task(heartbeat_interval(options.limits.silence()), pause) {
                WriterTask::Send(posts) => {
                    rate_limiter.spend(posts.iter().map(|(_, post)| weight(post)).sum(), Instant::now());
                    self.post(&posts)?;
                }
                WriterTask::SayGoodbye => return self.call("leave", &[]).map(drop),
                WriterTask::Disconnect => return Ok(()),
            }
        }
    }

    fn post(&mut self, posts: &[(u64, Post)]) -> io::Result<()> {
        let Client { options, queues, .. } = self.client;
        let mut arguments = vec![number(options.limits.client_bytes), number(options.limits.room_bytes)];
        for (number, post) in posts {
            arguments.extend([
                written(|head| head.tag(request_tag(&post.request)).number(*number).number(weight(post))),
                written(|key| key.text(&post.stream).text(&post.name)),
                written(|values| values.values(post.request.values())),
            ]);
        }
        let refused = |reply: &RespValue| {
            let RespValue::List(pair) = reply else { return None };
            let [RespValue::Integer(index), RespValue::Bytes(why)] = &pair[..] else { return None };
            let refusal = match &why[..] {
                b"avatar" => Refusal::AnothersAvatar,
                b"number" => Refusal::NotANumber,
                b"overflow" => Refusal::Overflow,
                b"client" => Refusal::ClientFull(options.limits.client_bytes),
                b"room" => Refusal::RoomFull(options.limits.room_bytes),
                _ => return None,
            };
            Some(refusal.event_for(&posts.get(*index as usize)?.1))
        };
        let refusals: Option<Vec<_>> = self.call("post", &arguments)?.iter().map(refused).collect();
        queues.deliver(&mut refusals.ok_or_else(unexpected)?, 0)?;
        posts.last().inspect(|(number, _)| queues.confirm(*number));
        Ok(())
    }
}

fn read_events(
    mut subscription: Connection,
    queues: &ClientQueues,
    own: Session,
    mut last_sequence: u64,
) -> io::Result<()> {
    let (mut events, mut bytes) = (Vec::new(), 0);
    loop {
        let RespValue::List(message) = subscription.receive()? else { return Err(unexpected()) };
        // A node that gives up the room's slot ends the subscription with a message of another shape.
        let [_, _, RespValue::Bytes(published)] = &message[..] else {
            return Err(io::Error::other("the room has moved"));
        };
        let mut reader = Reader(published);
        let sequence = reader.number().ok_or_else(unexpected)?;
        if sequence > last_sequence + 1 {
            return Err(io::Error::other("some of its news went missing"));
        }
        while sequence > last_sequence && !reader.0.is_empty() {
            match reader.length_prefixed().and_then(Reply::decode) {
                Some(Reply::Event(HubEvent::Left(session))) if session == own => return Err(timed_out()),
                Some(Reply::Event(item)) => events.push(item),
                _ => return Err(unexpected()),
            }
        }
        (last_sequence, bytes) = (last_sequence.max(sequence), bytes + published.len());
        if !subscription.has_more() || events.len() >= 256 {
            queues.deliver(&mut events, std::mem::take(&mut bytes))?;
        }
    }
}
