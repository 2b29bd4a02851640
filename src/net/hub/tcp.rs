//! One conversation with `choreograph serve`, from hello until goodbye or a break.

use std::io::{self, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::link::{Link, denial, dial, set_patience};
use super::mailbox::{Errand, Mailbox};
use crate::wire::hub::protocol::{Frames, Hello, PREAMBLE, Reply, Request, Unreadable, VERSION, heartbeat};

const LARGEST_REPLY: usize = i32::MAX as usize;

/// Ends well only after a goodbye.
pub fn converse(link: &Link) -> io::Result<()> {
    let Link { address, visitor, mailbox, .. } = link;
    let socket = dial(&address.host, address.port)?;
    let hello = Request::Hello(Hello {
        token: visitor.token.clone().map(|token| token.0).unwrap_or_default(),
        room: visitor.room.clone(),
        name: visitor.name.clone(),
        secret: link.secret,
        sent: mailbox.highest_sent(),
    });
    let mut greeting = PREAMBLE.to_vec();
    hello.encode(&mut greeting);
    (&socket).write_all(&greeting)?;

    let mut frames = Frames::default();
    let terms = match await_reply(&socket, &mut frames)?.0 {
        Reply::Admitted(terms) => terms,
        Reply::Denied(why) => return Err(denial(why)),
        _ => return Err(explain(Unreadable::Foreign)),
    };
    let (Reply::Event(welcome), bytes) = await_reply(&socket, &mut frames)? else {
        return Err(explain(Unreadable::Foreign));
    };
    let silence = Duration::from_millis(terms.silence_ms);
    set_patience(&socket, silence)?;
    // A hub that is slowing this copy down reads late, and its heartbeats show that it is still there.
    socket.set_write_timeout(None)?;
    mailbox.admit(terms, welcome, bytes);
    link.talk(&[&socket], || listen(&socket, frames, mailbox), || speak(&socket, mailbox, silence))
}

fn explain(unreadable: Unreadable) -> io::Error {
    denial(match unreadable {
        Unreadable::Foreign => "what answers there is not `choreograph serve`".into(),
        Unreadable::Version(theirs) => format!(
            "it speaks version {theirs} of the protocol and this copy version {VERSION}; run the same choreograph on both"
        ),
    })
}

/// The next reply and its size, if it has come.
fn take_reply(frames: &mut Frames) -> io::Result<Option<(Reply, usize)>> {
    let Some(frame) = frames.take(LARGEST_REPLY).map_err(explain)? else { return Ok(None) };
    Ok(Some((Reply::decode(frame).ok_or_else(|| explain(Unreadable::Foreign))?, frame.len())))
}

fn await_reply(socket: &TcpStream, frames: &mut Frames) -> io::Result<(Reply, usize)> {
    loop {
        match take_reply(frames)? {
            Some(reply) => return Ok(reply),
            None => frames.fill(socket)?,
        }
    }
}

fn listen(socket: &TcpStream, mut frames: Frames, mailbox: &Mailbox) -> io::Result<()> {
    let mut news = Vec::new();
    loop {
        let (mut bytes, mut done) = (0, None);
        while let Some((reply, size)) = take_reply(&mut frames)? {
            match reply {
                Reply::Event(item) => {
                    news.push(item);
                    bytes += size;
                }
                Reply::Done(number) => done = Some(number),
                Reply::Admitted(_) | Reply::Denied(_) => return Err(explain(Unreadable::Foreign)),
            }
        }
        mailbox.deliver(&mut news, bytes)?;
        done.inspect(|done| mailbox.confirm(*done));
        frames.fill(socket)?;
    }
}

fn speak(mut socket: &TcpStream, mailbox: &Mailbox, silence: Duration) -> io::Result<()> {
    loop {
        let mut bytes = Vec::new();
        match mailbox.errand(heartbeat(silence), Duration::ZERO) {
            Errand::Send(posts) if posts.is_empty() => Request::Heartbeat.encode(&mut bytes),
            Errand::Send(posts) => {
                posts.into_iter().for_each(|(number, post)| Request::Post(number, post).encode(&mut bytes));
            }
            Errand::SayGoodbye => {
                Request::Goodbye.encode(&mut bytes);
                socket.write_all(&bytes)?;
                // Closing with news unread would reset the connection, and the goodbye might be lost with it.
                mailbox.await_hang_up(silence);
                return Ok(());
            }
            Errand::HangUp => return Ok(()),
        }
        socket.write_all(&bytes)?;
    }
}
