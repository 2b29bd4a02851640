//! The client of `choreograph serve`: one connection, from the hello until a goodbye or a failure.

use std::io::{self, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::client::{Client, rejection};
use super::queues::{ClientQueues, WriterTask};
use super::socket::{connect, set_timeouts};
use crate::wire::hub::framing::{FrameError, FrameReader};
use crate::wire::hub::protocol::{Hello, MAX_REPLY_BYTES, PREAMBLE, Reply, Request, heartbeat_interval};

/// Runs one connection to the hub. Returns `Ok` only after the client has left on purpose.
pub fn run_connection(client: &Client) -> io::Result<()> {
    let Client { address, options, queues, .. } = client;
    let socket = connect(&address.host, address.port)?;
    let hello = Request::Hello(Hello {
        token: options.token.clone().map(|token| token.0).unwrap_or_default(),
        room: options.room.clone(),
        name: options.name.clone(),
        secret: client.secret,
        sent: queues.highest_sent(),
    });
    let mut greeting = PREAMBLE.to_vec();
    hello.encode(&mut greeting);
    (&socket).write_all(&greeting)?;

    let mut frames = FrameReader::default();
    let admission = match await_reply(&socket, &mut frames)?.0 {
        Reply::Admitted(admission) => admission,
        Reply::Denied(why) => return Err(rejection(why)),
        _ => return Err(protocol_error(FrameError::NotOurProtocol)),
    };
    let (Reply::Event(welcome), bytes) = await_reply(&socket, &mut frames)? else {
        return Err(protocol_error(FrameError::NotOurProtocol));
    };
    let silence = Duration::from_millis(admission.silence_ms);
    set_timeouts(&socket, silence)?;
    // A hub that throttles this client reads late, so writes must not time out. Missing heartbeats reveal a dead hub.
    socket.set_write_timeout(None)?;
    queues.admit(admission, welcome, bytes);
    client.run_duplex(&[&socket], || read_events(&socket, frames, queues), || write_posts(&socket, queues, silence))
}

fn protocol_error(error: FrameError) -> io::Error {
    rejection(error.to_string())
}

/// Takes the next reply and its encoded size, if all of it is buffered.
fn take_reply(frames: &mut FrameReader) -> io::Result<Option<(Reply, usize)>> {
    let Some(frame) = frames.take(MAX_REPLY_BYTES).map_err(protocol_error)? else { return Ok(None) };
    Ok(Some((Reply::decode(frame).ok_or_else(|| protocol_error(FrameError::NotOurProtocol))?, frame.len())))
}

fn await_reply(socket: &TcpStream, frames: &mut FrameReader) -> io::Result<(Reply, usize)> {
    loop {
        match take_reply(frames)? {
            Some(reply) => return Ok(reply),
            None => frames.fill(socket)?,
        }
    }
}

fn read_events(socket: &TcpStream, mut frames: FrameReader, queues: &ClientQueues) -> io::Result<()> {
    let mut events = Vec::new();
    loop {
        let (mut bytes, mut done) = (0, None);
        while let Some((reply, size)) = take_reply(&mut frames)? {
            match reply {
                Reply::Event(item) => {
                    events.push(item);
                    bytes += size;
                }
                Reply::Done(number) => done = Some(number),
                Reply::Admitted(_) | Reply::Denied(_) => return Err(protocol_error(FrameError::NotOurProtocol)),
            }
        }
        queues.deliver(&mut events, bytes)?;
        done.inspect(|done| queues.confirm(*done));
        frames.fill(socket)?;
    }
}

fn write_posts(mut socket: &TcpStream, queues: &ClientQueues, silence: Duration) -> io::Result<()> {
    loop {
        let mut bytes = Vec::new();
        match queues.next_task(heartbeat_interval(silence), Duration::ZERO) {
            WriterTask::Send(posts) if posts.is_empty() => Request::Heartbeat.encode(&mut bytes),
            WriterTask::Send(posts) => {
                posts.into_iter().for_each(|(number, post)| Request::Post(number, post).encode(&mut bytes));
            }
            WriterTask::SayGoodbye => {
                Request::Goodbye.encode(&mut bytes);
                socket.write_all(&bytes)?;
                // Closing with unread data would reset the connection, which could discard the goodbye.
                queues.await_disconnect(silence);
                return Ok(());
            }
            WriterTask::Disconnect => return Ok(()),
        }
        socket.write_all(&bytes)?;
    }
}
