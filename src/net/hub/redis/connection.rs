//! One connection to Redis. It logs in, follows a cluster's redirections to the node that holds a key, and runs
//! commands.
//!
//! The `redis` crate is not used because its blocking connection hides the socket. We need the socket so that the
//! writer thread can wake a blocked reader by shutting it down, and to tell whether more messages are already buffered.

use std::io::{self, BufReader, Write};
use std::net::TcpStream;

use super::super::address::RedisLogin;
use super::super::client::{Client, rejection};
use super::super::socket::connect;
use crate::wire::hub::resp::{self, RespValue};

const MAX_REDIRECTIONS: usize = 5;

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    /// Opens two connections to the node that holds `key`. Two are needed because a subscribed connection cannot run
    /// commands.
    pub fn pair(client: &Client, login: &RedisLogin, key: &str) -> io::Result<(Self, Self)> {
        let (mut host, mut port) = (client.address.host.clone(), client.address.port);
        for _ in 0..MAX_REDIRECTIONS {
            let mut connection = Self::open(&host, port, client, login)?;
            let reply = connection.round_trip(&["EXISTS", key])?;
            let Some((new_host, new_port)) = moved_to(&reply) else {
                return check_reply(reply).and_then(|_| Ok((connection, Self::open(&host, port, client, login)?)));
            };
            // An empty host in `MOVED` means the same host.
            (host, port) = (if new_host.is_empty() { host } else { new_host.into() }, new_port);
        }
        Err(io::Error::other("the nodes of its cluster disagree on which of them holds the room"))
    }

    fn open(host: &str, port: u16, client: &Client, login: &RedisLogin) -> io::Result<Self> {
        let mut connection = Self(BufReader::with_capacity(64 << 10, connect(host, port)?));
        let token = client.options.token.as_ref().map_or(&[][..], |token| token.0.as_bytes());
        let password = if login.password.is_empty() { token } else { &login.password };
        if !password.is_empty() || !login.user.is_empty() {
            let user = if login.user.is_empty() { b"default" } else { &login.user[..] };
            match connection.round_trip(&[b"AUTH", user, password])? {
                // Do not quote the error: for an unknown command it repeats the arguments, which include the password.
                RespValue::Error(error)
                    if error.starts_with("WRONGPASS") || error.contains("AUTH") || error.contains("unknown") =>
                {
                    return Err(rejection(
                        "Redis does not take this user and password; check the address or `--token-file`",
                    ));
                }
                reply => drop(check_reply(reply)?),
            }
        }
        if login.database != 0 {
            connection.query(&["SELECT", &login.database.to_string()])?;
        }
        Ok(connection)
    }

    pub fn socket(&self) -> &TcpStream {
        self.0.get_ref()
    }

    fn round_trip(&mut self, words: &[impl AsRef<[u8]>]) -> io::Result<RespValue> {
        self.socket().write_all(&resp::command(words))?;
        self.receive()
    }

    pub fn query(&mut self, words: &[impl AsRef<[u8]>]) -> io::Result<RespValue> {
        check_reply(self.round_trip(words)?)
    }

    pub fn receive(&mut self) -> io::Result<RespValue> {
        resp::read(&mut self.0)
    }

    /// Whether the read buffer holds bytes that `receive` has not consumed.
    pub fn has_more(&self) -> bool {
        !self.0.buffer().is_empty()
    }
}

/// Parses the error `MOVED SLOT HOST:PORT`.
fn moved_to(reply: &RespValue) -> Option<(&str, u16)> {
    let RespValue::Error(error) = reply else { return None };
    let (host, port) = error.strip_prefix("MOVED ")?.split_once(' ')?.1.rsplit_once(':')?;
    Some((host, port.parse().ok()?))
}

/// Turns an error reply into an `io::Error`.
fn check_reply(reply: RespValue) -> io::Result<RespValue> {
    let RespValue::Error(error) = reply else { return Ok(reply) };
    let message = format!("Redis says `{error}`");
    Err(match error.split(' ').next().unwrap_or_default() {
        "NOAUTH" => rejection("Redis wants a password; give it with `--token-file`"),
        "ERR" if error.starts_with("ERR unknown command") => {
            rejection(format!("{message}; a hub needs Redis 7, or Valkey"))
        }
        // These errors are transient.
        "LOADING" | "BUSY" | "MOVED" | "ASK" | "TRYAGAIN" | "CLUSTERDOWN" | "NOSCRIPT" => io::Error::other(message),
        _ => rejection(message),
    })
}
