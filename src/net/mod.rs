//! UDP, hubs, followers, OSCQuery and devices. Receiving, sending and looking up names each happen off the frame
//! thread, behind bounded queues, so no peer can delay a frame.

pub mod devices;
pub mod hub;
mod lamps;
pub mod lockstep;
pub mod oscquery;
mod receiver;
mod sender;

use std::io;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

use ipnet::IpNet;
use socket2::{Domain, Socket, Type};

pub use lamps::Lamps;
pub use receiver::{Arrival, ReceivePolicy, Receiver};
pub use sender::{Destination, Sender};

/// The size of the largest datagram that UDP can carry.
pub const MAX_DATAGRAM_BYTES: usize = 65_536;

pub fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    // The system may grant less, which only means that a burst is dropped sooner.
    enlarge(socket.recv_buffer_size()?, 8 << 20, |size| socket.set_recv_buffer_size(size));
    // macOS sends no datagram that is larger than this buffer, which starts at 9 KiB.
    enlarge(socket.send_buffer_size()?, 2 * MAX_DATAGRAM_BYTES, |size| socket.set_send_buffer_size(size));
    let _ = socket.set_broadcast(true);
    socket.bind(&address.into())?;
    Ok(socket.into())
}

/// Binds a UDP port, and if it can the TCP port with the same number. Port 0 picks a number for which both are free.
pub fn bind_both(address: SocketAddr) -> io::Result<(UdpSocket, io::Result<TcpListener>)> {
    let mut tries_left = if address.port() == 0 { 10 } else { 0 };
    loop {
        let socket = bind(address)?;
        match TcpListener::bind(socket.local_addr()?) {
            Err(_) if tries_left > 0 => tries_left -= 1,
            listener => return Ok((socket, listener)),
        }
    }
}

/// Asks for a larger buffer, and then for half as much until that is granted. Linux cuts a size down to its limit, but
/// macOS refuses it and leaves the buffer as it was.
fn enlarge(present: usize, wanted: usize, mut ask: impl FnMut(usize) -> io::Result<()>) {
    let mut size = wanted;
    while size > present && ask(size).is_err() {
        size /= 2;
    }
}

/// Whether `--allow` covers a peer. With no networks, it covers all.
fn is_allowed(networks: &[IpNet], peer: SocketAddr) -> bool {
    networks.is_empty() || networks.iter().any(|network| network.contains(&peer.ip().to_canonical()))
}

/// Polls another thread's progress until `is_done`, or until the deadline. Joining that thread could wait for ever.
pub fn wait_until(deadline: Instant, is_done: impl Fn() -> bool) {
    while !is_done() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Prints the address that has been bound, which tells the user the port if 0 was asked for.
pub fn announce(address: SocketAddr) {
    crate::diagnostic::print_line(format_args!("listening on {address}"));
}

/// Binds a socket that can reach `peer`. It is bound to loopback unless `peer` is on another machine.
pub fn bind_towards(peer: SocketAddr) -> io::Result<UdpSocket> {
    let own = match (peer.is_ipv4(), peer.ip().is_loopback()) {
        (true, true) => "127.0.0.1:0",
        (true, false) => "0.0.0.0:0",
        (false, true) => "[::1]:0",
        (false, false) => "[::]:0",
    };
    bind(resolve(own)?)
}

/// Looks up `host:port`. It prefers IPv4, because `localhost` often has both kinds while many programs listen only on
/// IPv4.
pub fn resolve(address: &str) -> io::Result<SocketAddr> {
    address
        .to_socket_addrs()?
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| io::Error::other("the name has no address"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_grows_as_far_as_the_system_allows_and_never_shrinks() {
        let granted = |present, limit| {
            let mut granted = present;
            enlarge(present, 8000, |size| (size <= limit).then(|| granted = size).ok_or(io::ErrorKind::Other.into()));
            granted
        };
        assert_eq!(
            [granted(700, 9000), granted(700, 7000), granted(700, 900), granted(9000, 9000)],
            [8000, 4000, 700, 9000]
        );
    }
}
