//! Reads and writes Wayland's messages, with the file descriptors that travel beside them.

use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;

use super::wire::{self, Message};

/// libwayland sends no more than this at once, and has no room to receive more.
const MAX_DESCRIPTORS: usize = 28;

/// One `SCM_RIGHTS` control message.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    descriptors: [RawFd; MAX_DESCRIPTORS],
}

pub struct Reader {
    socket: UnixStream,
    /// The start of a message whose end has yet to come.
    bytes: Vec<u8>,
}

impl Reader {
    pub fn new(socket: UnixStream) -> Self {
        Self { socket, bytes: Vec::new() }
    }

    /// Waits for at least one whole message. The end of the stream is an error.
    pub fn read(&mut self) -> io::Result<(Vec<Message>, Vec<OwnedFd>)> {
        let mut descriptors = Vec::new();
        loop {
            self.receive(&mut descriptors)?;
            let messages =
                wire::decode(&mut self.bytes).ok_or_else(|| io::Error::other("it does not speak Wayland"))?;
            if !messages.is_empty() {
                return Ok((messages, descriptors));
            }
        }
    }

    fn receive(&mut self, descriptors: &mut Vec<OwnedFd>) -> io::Result<()> {
        let mut buffer = [0_u8; 16_384];
        let mut part = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        // SAFETY: the header points at buffers that outlive the call. The kernel gives us each descriptor to own.
        let length = unsafe {
            let mut rights: Rights = std::mem::zeroed();
            let mut header = header_for(&mut part, &mut rights, size_of::<Rights>());
            let length = retrying(|| libc::recvmsg(self.socket.as_raw_fd(), &mut header, libc::MSG_CMSG_CLOEXEC))?;
            if rights.header.cmsg_type == libc::SCM_RIGHTS {
                let count = (rights.header.cmsg_len as usize - size_of::<libc::cmsghdr>()) / size_of::<RawFd>();
                descriptors.extend(rights.descriptors[..count].iter().map(|raw| OwnedFd::from_raw_fd(*raw)));
            }
            length
        };
        self.bytes.extend(&buffer[..length]);
        if length == 0 { Err(io::Error::other("it closed the connection")) } else { Ok(()) }
    }
}

pub fn write(mut socket: &UnixStream, messages: &[Message], descriptors: &[OwnedFd]) -> io::Result<()> {
    let bytes = wire::encode(messages);
    let mut rest = &bytes[..];
    // Descriptors need a byte to travel with. They must only come no later than the end of their message.
    for group in descriptors.chunks(MAX_DESCRIPTORS) {
        let first = rest.split_off_first().ok_or(ErrorKind::InvalidData)?;
        let mut part = libc::iovec { iov_base: std::ptr::from_ref(first).cast_mut().cast(), iov_len: 1 };
        // SAFETY: the header points at buffers that outlive the call, which only reads them.
        unsafe {
            let mut rights: Rights = std::mem::zeroed();
            let length = size_of::<libc::cmsghdr>() + size_of_val(group);
            (rights.header.cmsg_level, rights.header.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
            rights.header.cmsg_len = length as _;
            rights.descriptors.iter_mut().zip(group).for_each(|(raw, owned)| *raw = owned.as_raw_fd());
            let header = header_for(&mut part, &mut rights, length);
            retrying(|| libc::sendmsg(socket.as_raw_fd(), &header, libc::MSG_NOSIGNAL))?;
        }
    }
    socket.write_all(rest)
}

fn header_for(part: &mut libc::iovec, rights: &mut Rights, rights_length: usize) -> libc::msghdr {
    // SAFETY: it holds only numbers and raw pointers. Some C libraries give it private padding.
    let mut header: libc::msghdr = unsafe { std::mem::zeroed() };
    (header.msg_iov, header.msg_iovlen) = (part, 1);
    (header.msg_control, header.msg_controllen) = (std::ptr::from_mut(rights).cast(), rights_length as _);
    header
}

fn retrying(mut call: impl FnMut() -> isize) -> io::Result<usize> {
    loop {
        match usize::try_from(call()).map_err(|_| io::Error::last_os_error()) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}
