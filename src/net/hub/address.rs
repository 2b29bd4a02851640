//! Parses a hub's URL. A URL may hold a password, so no message here repeats what was written.
//!
//! The `url` crate is not used because it reads some of these URLs differently. It ends the host at the first `/`, `?`
//! or `#`, so a password that contains one unescaped would be taken for part of a host or path.

use std::fmt;

use percent_encoding::percent_decode_str;

use crate::diagnostic::{Problem, Result};

const URL_HINT: &str = "write `tcp://HOST:PORT` for `choreograph serve`, or `redis://HOST:PORT` for Redis or Valkey";
const REDIS_PORT: u16 = 6379;

#[derive(Clone)]
pub struct Address {
    pub(super) scheme: Scheme,
    /// A name or an IP address. An IPv6 address is stored without brackets.
    pub(super) host: String,
    pub(super) port: u16,
}

#[derive(Clone)]
pub(super) enum Scheme {
    Tcp,
    Redis(RedisLogin),
}

/// The login part of a Redis URL. A missing user or password is empty, and a missing database is 0.
#[derive(Clone)]
pub(super) struct RedisLogin {
    pub user: Vec<u8>,
    pub password: Vec<u8>,
    pub database: u32,
}

impl Address {
    /// Parses `tcp://HOST:PORT` or `redis://[[USER][:PASSWORD]@]HOST[:PORT][/DATABASE]`.
    pub fn parse(written: &str) -> Result<Self> {
        let (scheme, rest) = written.trim().split_once("://").unwrap_or_default();
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (scheme, default_port) = match scheme.to_ascii_lowercase().as_str() {
            "tcp" if !login.is_empty() => {
                return Err(Problem::new("a `tcp://` hub takes no password in its address")
                    .hint("give its token with `--token-file`"));
            }
            "tcp" if !path.is_empty() => {
                return Err(
                    Problem::new("a `tcp://` hub's address ends with its port").hint("name a room with `--room`")
                );
            }
            "tcp" => (Scheme::Tcp, None),
            "redis" | "valkey" => (Scheme::Redis(RedisLogin::parse(login, path)?), Some(REDIS_PORT)),
            "rediss" | "valkeys" | "tls" => {
                return Err(Problem::new("choreograph does not speak TLS to a hub")
                    .hint("open a tunnel with ssh or stunnel, and give the address of its near end"));
            }
            _ => {
                return Err(
                    Problem::new("the hub's address starts with neither `tcp://` nor `redis://`").hint(URL_HINT)
                );
            }
        };
        let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok().filter(|port| *port > 0)),
            None => (authority, default_port),
        };
        let port = port.ok_or_else(|| Problem::new("the hub's address needs a port from 1 to 65535").hint(URL_HINT))?;
        let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(host) if host.contains(':') => host,
            _ if !host.is_empty() && host.chars().all(|c| c.is_alphanumeric() || "-._".contains(c)) => host,
            _ => {
                return Err(Problem::new("the hub's address has no host that can be looked up")
                    .hint("write a name, `127.0.0.1`, or an IPv6 address in brackets such as `[::1]`"));
            }
        };
        Ok(Self { scheme, host: host.into(), port })
    }
}

impl RedisLogin {
    fn parse(login: &str, path: &str) -> Result<Self> {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let database = if path.is_empty() { Ok(0) } else { path.parse() }.map_err(|_| {
            Problem::new("only a database's number can follow the port of Redis").hint("name a room with `--room`")
        })?;
        Ok(Self {
            user: percent_decode_str(user).collect(),
            password: percent_decode_str(password).collect(),
            database,
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { scheme, host, port } = self;
        let scheme = if matches!(scheme, Scheme::Tcp) { "tcp" } else { "redis" };
        let (open, close) = if host.contains(':') { ("[", "]") } else { ("", "") };
        write!(out, "{scheme}://{open}{host}{close}:{port}")
    }
}
