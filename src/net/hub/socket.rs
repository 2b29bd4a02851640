//! Opens a client's TCP connections to a hub.

use std::io::{self, ErrorKind};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

/// The timeout for connecting, and for each reply up to the welcome.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

/// Connects to the first of the host's addresses that accepts, trying IPv4 first.
pub fn connect(host: &str, port: u16) -> io::Result<TcpStream> {
    let mut addresses: Vec<_> = (host, port).to_socket_addrs()?.collect();
    addresses.sort_by_key(|address| address.is_ipv6());
    let mut connected = Err(io::Error::other("its name has no address"));
    for address in &addresses {
        connected = connected.or_else(|_| TcpStream::connect_timeout(address, HANDSHAKE_TIMEOUT));
    }
    let socket = connected?;
    // If nothing listens on a local port, TCP can connect a socket to itself on that port. The hub could then not bind
    // it.
    if socket.local_addr()? == socket.peer_addr()? {
        return Err(ErrorKind::ConnectionRefused.into());
    }
    socket.set_nodelay(true)?;
    set_timeouts(&socket, HANDSHAKE_TIMEOUT).map(|()| socket)
}

pub fn set_timeouts(socket: &TcpStream, timeout: Duration) -> io::Result<()> {
    socket.set_read_timeout(Some(timeout))?;
    socket.set_write_timeout(Some(timeout))
}
