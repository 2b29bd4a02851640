//! `choreograph serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use super::Outcome;
use super::run::listening_address;
use super::signals::catch_interrupts;
use crate::diagnostic::Problem;
use crate::net::announce;
use crate::net::hub::{Server, Token};
use crate::wire::hub::HubLimits;

#[derive(clap::Args)]
pub struct Args {
    /// Listen here; 0.0.0.0:9100 is open to other machines and needs a token, and port 0 picks one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:9100", value_parser = listening_address)]
    listen: SocketAddr,
    /// Where the rooms are kept
    #[arg(long, value_name = "DIR", default_value = "hub.store")]
    store: PathBuf,
    /// Let in only copies that have the same line in their own token file
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Change a limit: post_bytes, client_bytes, room_bytes, rate, backlog_bytes, silence_ms, users, rooms or
    /// connections
    #[arg(long = "limit", value_name = "NAME=N", value_parser = limit)]
    limits: Vec<String>,
}

fn limit(written: &str) -> Result<String, Problem> {
    HubLimits::default().assign(written).map(|()| written.into())
}

pub fn run(args: &Args) -> Outcome {
    let mut limits = HubLimits::default();
    args.limits.iter().try_for_each(|assignment| limits.assign(assignment))?;
    let token = args.token_file.as_deref().map(Token::read).transpose()?;
    let server = Server::open(args.listen, &args.store, token, limits)?;
    let is_interrupted = catch_interrupts();
    let _errors = crate::host::ErrorSpool::start();
    announce(server.address);
    Ok(server.run(is_interrupted)?)
}
