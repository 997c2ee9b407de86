//! What proofgate and a supervisor say over their socket: frames of a tag, a length and bytes.
//!
//! The socket is only read and written, as a file. Codex's sandbox refuses `send`, `setsockopt` and
//! `shutdown`. Pipes would not do, since a command that runs as root could open them through /proc.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd::Pid;

use super::sweep::Swept;
use super::{Ending, SWEEP_PATIENCE, Spec, Stream};

/// The most output that one frame carries.
pub(super) const CHUNK: usize = 64 * 1024;
const HEADER: usize = 5;

/// From proofgate. The parts of a command come first, then `Begin`.
pub(super) enum Order<'a> {
    Argument(&'a OsStr),
    Variable(&'a OsStr, &'a OsStr),
    Directory(&'a OsStr),
    Stdin(&'a OsStr),
    Begin {
        split_streams: bool,
    },
    Stop,
    /// No more commands will come.
    Quit,
}

/// From the supervisor. `Swept` is the last word on a command.
pub(super) enum SupervisorReply<'a> {
    Started(Pid),
    Output(Stream, &'a [u8]),
    Ended(Ending),
    Swept(Swept),
}

pub(super) struct Channel {
    socket: File,
    outbox: Vec<u8>,
    inbox: Vec<u8>,
    /// The part of `inbox` that has arrived and has not been taken.
    unread: std::ops::Range<usize>,
}

impl Channel {
    pub(super) fn new(socket: impl Into<OwnedFd>) -> Self {
        Self { socket: socket.into().into(), outbox: Vec::new(), inbox: Vec::new(), unread: 0..0 }
    }

    pub(super) fn order_command(&mut self, spec: &Spec) -> io::Result<()> {
        for argument in &spec.argv {
            self.queue(b'a', &[argument.as_bytes()]);
        }
        for (name, value) in spec.env.iter() {
            self.queue(b'v', &[name.as_bytes(), b"\0", value.as_bytes()]);
        }
        self.queue(b'd', &[spec.cwd.as_os_str().as_bytes()]);
        if let Some(stdin) = &spec.stdin {
            self.queue(b'i', &[stdin.as_os_str().as_bytes()]);
        }
        self.queue(b'b', &[&[u8::from(spec.split_streams)]]);
        self.flush()
    }

    pub(super) fn order_stop(&mut self) -> io::Result<()> {
        self.queue(b's', &[]);
        self.flush()
    }

    pub(super) fn order_quit(&mut self) -> io::Result<()> {
        self.queue(b'q', &[]);
        self.flush()
    }

    pub(super) fn take_order(&mut self) -> Option<Order<'_>> {
        let (tag, body) = self.take()?;
        let text = OsStr::from_bytes;
        Some(match tag {
            b'a' => Order::Argument(text(body)),
            b'v' => {
                let split = memchr::memchr(0, body)?;
                Order::Variable(text(&body[..split]), text(&body[split + 1..]))
            }
            b'd' => Order::Directory(text(body)),
            b'i' => Order::Stdin(text(body)),
            b'b' => Order::Begin { split_streams: body == [1] },
            b'q' => Order::Quit,
            _ => Order::Stop,
        })
    }

    pub(super) fn reply(&mut self, reply: &SupervisorReply<'_>) -> io::Result<()> {
        match reply {
            SupervisorReply::Started(pid) => self.queue(b'p', &[&pid.as_raw().to_be_bytes()]),
            SupervisorReply::Output(Stream::Stdout, bytes) => self.queue(b'1', &[bytes]),
            SupervisorReply::Output(Stream::Stderr, bytes) => self.queue(b'2', &[bytes]),
            SupervisorReply::Ended(ending) => self.queue(b'e', &[&serde_json::to_vec(ending)?]),
            SupervisorReply::Swept(swept) => self.queue(b'w', &[&serde_json::to_vec(swept)?]),
        }
        self.flush()
    }

    /// `None` if no whole frame has arrived, or if it is not a reply.
    pub(super) fn take_reply(&mut self) -> Option<SupervisorReply<'_>> {
        let (tag, body) = self.take()?;
        match tag {
            b'p' => Some(SupervisorReply::Started(Pid::from_raw(i32::from_be_bytes(
                body.try_into().ok()?,
            )))),
            b'1' => Some(SupervisorReply::Output(Stream::Stdout, body)),
            b'2' => Some(SupervisorReply::Output(Stream::Stderr, body)),
            b'e' => serde_json::from_slice(body).ok().map(SupervisorReply::Ended),
            b'w' => serde_json::from_slice(body).ok().map(SupervisorReply::Swept),
            _ => None,
        }
    }

    pub(super) fn has_frame(&self) -> bool {
        self.next_length().is_some()
    }

    /// Waits for more bytes. An error means that the other side is gone.
    pub(super) fn receive(&mut self) -> io::Result<()> {
        self.inbox.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        if self.inbox.len() < self.unread.end + CHUNK {
            self.inbox.resize(self.unread.end + CHUNK + HEADER, 0);
        }
        match self.socket.read(&mut self.inbox[self.unread.end..]) {
            Ok(0) => Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(count) => {
                self.unread.end += count;
                Ok(())
            }
            Err(error) if is_transient(&error) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn queue(&mut self, tag: u8, parts: &[&[u8]]) {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        self.outbox.push(tag);
        self.outbox.extend(u32::try_from(length).expect("no input reaches 4 GiB").to_be_bytes());
        parts.iter().for_each(|part| self.outbox.extend_from_slice(part));
    }

    fn flush(&mut self) -> io::Result<()> {
        let sent = self.write_all(&self.outbox);
        self.outbox.clear();
        sent
    }

    /// On a socket that does not block, this gives up once the other side has long read nothing.
    fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        let patience = PollTimeout::try_from(SWEEP_PATIENCE).unwrap_or(PollTimeout::MAX);
        while !bytes.is_empty() {
            match (&self.socket).write(bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(error) if is_transient(&error) => {
                    match poll(&mut [PollFd::new(self.as_fd(), PollFlags::POLLOUT)], patience) {
                        Ok(0) => return Err(io::ErrorKind::TimedOut.into()),
                        Ok(_) | Err(Errno::EINTR) => {}
                        Err(error) => return Err(error.into()),
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn next_length(&self) -> Option<usize> {
        let ([_tag, length @ ..], body) =
            self.inbox[self.unread.clone()].split_first_chunk::<HEADER>()?;
        Some(u32::from_be_bytes(*length) as usize).filter(|length| *length <= body.len())
    }

    fn take(&mut self) -> Option<(u8, &[u8])> {
        let (start, length) = (self.unread.start, self.next_length()?);
        self.unread.start += HEADER + length;
        Some((self.inbox[start], &self.inbox[start + HEADER..self.unread.start]))
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock)
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixStream;

    use fastrand::Rng;

    use super::*;

    /// Sends `bytes` in pieces of any size, and lets `take` at each frame as it arrives.
    fn deliver(bytes: &[u8], rng: &mut Rng, mut take: impl FnMut(&mut Channel)) {
        let (mut socket, other) = UnixStream::pair().unwrap();
        let mut channel = Channel::new(other);
        for piece in bytes.chunks(rng.usize(1..64)) {
            socket.write_all(piece).unwrap();
            channel.receive().unwrap();
            while channel.has_frame() {
                take(&mut channel);
            }
        }
    }

    #[test]
    fn frames_survive_any_split_and_no_damage_panics() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..300 {
            let mut output = || (0..rng.usize(..40)).map(|_| rng.u8(..)).collect::<Vec<u8>>();
            let sent = [output(), output(), output()];
            let mut sender = Channel::new(UnixStream::pair().unwrap().0);
            sent.iter().for_each(|output| sender.queue(b'1', &[output]));
            let mut bytes = sender.outbox;

            let mut received = Vec::new();
            deliver(&bytes, &mut rng, |channel| match channel.take_reply() {
                Some(SupervisorReply::Output(Stream::Stdout, output)) => {
                    received.push(output.to_vec())
                }
                _ => panic!("not the frame that was sent"),
            });
            assert_eq!(received, sent);

            let at = rng.usize(..bytes.len());
            (bytes[0], bytes[at]) = (b"avdibspew2"[rng.usize(..10)], rng.u8(..));
            deliver(&bytes, &mut rng, |channel| _ = channel.take_order());
            deliver(&bytes, &mut rng, |channel| {
                let reply = channel.take_reply();
                assert!(
                    !matches!(reply, Some(SupervisorReply::Ended(_))),
                    "noise was taken for an ending"
                );
            });
        }
    }
}
