//! Where a hub is, and the token that opens it. Neither a password nor a token is ever printed,
//! so no message here repeats what was written.

use std::fmt;
use std::io::Read;
use std::path::Path;

use percent_encoding::percent_decode_str;
use subtle::ConstantTimeEq;

use crate::diagnostic::{Problem, Result};
use crate::source::describe_io;
use crate::value::Text;
use crate::wire::hub::protocol::LONGEST_NAME;

const FORMS: &str = "write `tcp://HOST:PORT` for `choreograph serve`, or `redis://HOST:PORT` for Redis or Valkey";
const REDIS_PORT: u16 = 6379;

#[derive(Clone)]
pub struct Address {
    pub(super) scheme: Scheme,
    /// An IPv6 address has no brackets here.
    pub(super) host: String,
    pub(super) port: u16,
}

#[derive(Clone)]
pub(super) enum Scheme {
    Tcp,
    Redis(Login),
}

/// What was not given is empty, or 0.
#[derive(Clone)]
pub(super) struct Login {
    pub user: Vec<u8>,
    pub password: Vec<u8>,
    pub database: u32,
}

impl Address {
    /// Takes `tcp://HOST:PORT`, or `redis://[[USER][:PASSWORD]@]HOST[:PORT][/DATABASE]`.
    pub fn parse(written: &str) -> Result<Self> {
        let (scheme, rest) = written.trim().split_once("://").unwrap_or_default();
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (place, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (scheme, usual_port) = match scheme.to_ascii_lowercase().as_str() {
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
            "redis" | "valkey" => (Scheme::Redis(Login::parse(login, path)?), Some(REDIS_PORT)),
            "rediss" | "valkeys" | "tls" => {
                return Err(Problem::new("choreograph does not speak TLS to a hub")
                    .hint("open a tunnel with ssh or stunnel, and give the address of its near end"));
            }
            _ => return Err(Problem::new("the hub's address starts with neither `tcp://` nor `redis://`").hint(FORMS)),
        };
        let (host, port) = match place.rsplit_once(':').filter(|_| !place.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok().filter(|port| *port > 0)),
            None => (place, usual_port),
        };
        let port = port.ok_or_else(|| Problem::new("the hub's address needs a port from 1 to 65535").hint(FORMS))?;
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

impl Login {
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

#[derive(Clone)]
pub struct Token(pub(super) Text);

impl Token {
    /// The file's one line, less the space around it.
    pub fn read(path: &Path) -> Result<Self> {
        let hint =
            format!("write one line of random letters to it, as `openssl rand -hex 24 > {}` does", path.display());
        let mut text = String::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(4096).read_to_string(&mut text));
        let token = text.trim_start_matches('\u{feff}').trim();
        let fault = match read {
            Err(error) => format!("cannot be read: {}", describe_io(&error)),
            Ok(_) if token.is_empty() => "is empty".into(),
            Ok(_) if token.contains('\n') => "has more than one line".into(),
            Ok(_) if token.len() > LONGEST_NAME => format!("is longer than {LONGEST_NAME} bytes"),
            Ok(_) => return Ok(Self(token.into())),
        };
        Err(Problem::new(format!("the token file `{}` {fault}", path.display())).hint(hint))
    }

    /// Takes the same time however much of `given` is right.
    pub(super) fn admits(&self, given: &str) -> bool {
        self.0.as_bytes().ct_eq(given.as_bytes()).into()
    }
}
