//! `choreograph send`.

use std::io::{self, ErrorKind};
use std::net::UdpSocket;
use std::time::Duration;

use super::Outcome;
use crate::diagnostic::Problem;
use crate::net::{MAX_DATAGRAM_BYTES, bind_towards, resolve};
use crate::scene::host_address;
use crate::source::describe_io;
use crate::value::{Message, Text, Value};
use crate::wire::{Packet, decode, encode_osc, encode_text};

const REPLY_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    /// Where to send it: name:port, or a port on this machine
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:9000", value_parser = host_address)]
    to: Text,
    /// Print replies until none has come for a second, or after /subscribe until Ctrl-C
    #[arg(long)]
    wait: bool,
    /// A name and its arguments
    #[arg(required = true, allow_negative_numbers = true)]
    message: Vec<String>,
}

pub fn run(args: &Args) -> Outcome {
    let message = Message::from_words(&Value::list(args.message.iter().map(|word| Value::from_word(word))))?;
    let datagram = match &args.message[..] {
        [xml] if xml.trim_start().starts_with("<action") => xml.clone().into_bytes(),
        _ if message.name.starts_with('/') => encode_osc(&message, "", None),
        _ => encode_text(&message),
    };
    let explain = |error: io::Error| match error.kind() {
        ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => {
            Problem::new(format!("nothing is listening at {}", args.to))
                .hint("start the scene, or give its address with `--to`")
        }
        _ => Problem::new(format!("cannot send to {}: {}", args.to, describe_io(&error))),
    };
    let socket = send(&args.to, &datagram).map_err(explain)?;
    if !args.wait {
        return Ok(());
    }
    socket.set_read_timeout((message.name != "/subscribe").then_some(REPLY_TIMEOUT)).map_err(explain)?;
    let (mut buffer, mut has_heard) = (vec![0; MAX_DATAGRAM_BYTES], false);
    loop {
        match socket.recv(&mut buffer) {
            Ok(length) => {
                has_heard = true;
                // Unlike other output, this must stop when its reader has gone.
                if io::Write::write_all(&mut io::stdout(), describe(&buffer[..length]).as_bytes()).is_err() {
                    return Ok(());
                }
            }
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => break,
            Err(error) => return Err(explain(error).into()),
        }
    }
    if has_heard {
        return Ok(());
    }
    let silence = Problem::new("no reply came");
    if message.name.starts_with("/node/") && message.args.is_empty() {
        return Err(silence.hint("the scene may have stalled, or lack that node or name; see its warnings").into());
    }
    silence.hint("only `/node/ID/NAME` with no value, and `/subscribe`, are answered").warning(None).print();
    Ok(())
}

fn send(to: &str, datagram: &[u8]) -> io::Result<UdpSocket> {
    let address = resolve(to)?;
    let socket = bind_towards(address)?;
    socket.connect(address)?;
    socket.send(datagram).map(|_| socket)
}

fn describe(datagram: &[u8]) -> String {
    match decode(datagram) {
        Ok(Packet::Osc(messages)) => messages.iter().map(|(message, _)| format!("{message}\n")).collect(),
        Ok(Packet::Text(messages)) => messages.iter().map(|message| format!("{message}\n")).collect(),
        Ok(Packet::Action(xml)) => format!("{xml}\n"),
        Err(problem) => format!("({problem})\n"),
    }
}
