//! UDP and hubs. Receiving, sending and looking up names each happen off the frame thread, behind bounded
//! queues, so no peer can delay a frame.

pub mod hub;
mod receiver;
mod sender;

use std::io;
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};

use socket2::{Domain, Socket, Type};

pub use receiver::{Arrival, ReceivePolicy, Receiver};
pub use sender::{Destination, Sender};

/// The size of the largest datagram that UDP can carry.
pub const MAX_DATAGRAM_BYTES: usize = 65_536;

pub fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    // The system may grant less, which only means that a burst is dropped sooner.
    let _ = socket.set_recv_buffer_size(8 << 20);
    let _ = socket.set_broadcast(true);
    socket.bind(&address.into())?;
    Ok(socket.into())
}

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
