//! One connection to Redis: logging in, finding the node of a cluster that holds a key, and asking.

use std::io::{self, BufReader, Write};
use std::net::TcpStream;

use super::super::address::Login;
use super::super::link::{Link, denial, dial};
use crate::wire::hub::resp::{self, Answer};

const MOST_REDIRECTIONS: usize = 5;

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    /// Two connections to the node that holds `key`, since one that has subscribed can do nothing else.
    pub fn pair(link: &Link, login: &Login, key: &str) -> io::Result<(Self, Self)> {
        let (mut host, mut port) = (link.address.host.clone(), link.address.port);
        for _ in 0..MOST_REDIRECTIONS {
            let mut connection = Self::open(&host, port, link, login)?;
            let answer = connection.exchange(&["EXISTS", key])?;
            let Some((new_host, new_port)) = moved_to(&answer) else {
                return accept(answer).and_then(|_| Ok((connection, Self::open(&host, port, link, login)?)));
            };
            // No host means the same one.
            (host, port) = (if new_host.is_empty() { host } else { new_host.into() }, new_port);
        }
        Err(io::Error::other("the nodes of its cluster disagree on which of them holds the room"))
    }

    fn open(host: &str, port: u16, link: &Link, login: &Login) -> io::Result<Self> {
        let mut connection = Self(BufReader::with_capacity(64 << 10, dial(host, port)?));
        let token = link.visitor.token.as_ref().map_or(&[][..], |token| token.0.as_bytes());
        let password = if login.password.is_empty() { token } else { &login.password };
        if !password.is_empty() || !login.user.is_empty() {
            let user = if login.user.is_empty() { b"default" } else { &login.user[..] };
            match connection.exchange(&[b"AUTH", user, password])? {
                // The complaint about an unknown command repeats its arguments.
                Answer::Error(error)
                    if error.starts_with("WRONGPASS") || error.contains("AUTH") || error.contains("unknown") =>
                {
                    return Err(denial(
                        "Redis does not take this user and password; check the address or `--token-file`",
                    ));
                }
                answer => drop(accept(answer)?),
            }
        }
        if login.database != 0 {
            connection.ask(&["SELECT", &login.database.to_string()])?;
        }
        Ok(connection)
    }

    pub fn socket(&self) -> &TcpStream {
        self.0.get_ref()
    }

    fn exchange(&mut self, words: &[impl AsRef<[u8]>]) -> io::Result<Answer> {
        self.socket().write_all(&resp::command(words))?;
        self.receive()
    }

    pub fn ask(&mut self, words: &[impl AsRef<[u8]>]) -> io::Result<Answer> {
        accept(self.exchange(words)?)
    }

    pub fn receive(&mut self) -> io::Result<Answer> {
        resp::read(&mut self.0)
    }

    /// Whether more has come than has been received.
    pub fn has_more(&self) -> bool {
        !self.0.buffer().is_empty()
    }
}

/// Reads `MOVED SLOT HOST:PORT`.
fn moved_to(answer: &Answer) -> Option<(&str, u16)> {
    let Answer::Error(error) = answer else { return None };
    let (host, port) = error.strip_prefix("MOVED ")?.split_once(' ')?.1.rsplit_once(':')?;
    Some((host, port.parse().ok()?))
}

fn accept(answer: Answer) -> io::Result<Answer> {
    let Answer::Error(error) = answer else { return Ok(answer) };
    let said = format!("Redis says `{error}`");
    Err(match error.split(' ').next().unwrap_or_default() {
        "NOAUTH" => denial("Redis wants a password; give it with `--token-file`"),
        "ERR" if error.starts_with("ERR unknown command") => denial(format!("{said}; a hub needs Redis 7, or Valkey")),
        // These pass by themselves.
        "LOADING" | "BUSY" | "MOVED" | "ASK" | "TRYAGAIN" | "CLUSTERDOWN" | "NOSCRIPT" => io::Error::other(said),
        _ => denial(said),
    })
}
