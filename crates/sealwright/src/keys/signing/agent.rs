//! The two requests of the ssh-agent protocol that signing needs.

use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use ssh_key::Signature;
use ssh_key::public::KeyData;

use crate::keys::interrupt::Interrupt;
use crate::keys::ssh::string;

const FAILURE: u8 = 5;
const LIST: u8 = 11;
const LIST_REPLY: u8 = 12;
const SIGN: u8 = 13;
const SIGN_REPLY: u8 = 14;
const RSA_SHA2_512: u32 = 4;
/// OpenSSH's limit.
const MAX_REPLY_LEN: usize = 256 << 10;
/// Time for someone to confirm or touch a key. An agent that hangs must not hold a nightly job for ever.
const PATIENCE: Duration = Duration::from_secs(300);

/// How often a wait looks whether to end.
#[cfg(any(unix, windows))]
const TICK: Duration = Duration::from_millis(if cfg!(windows) { 2 } else { 200 });

/// Where the agent is if nothing names it.
pub(super) const USUAL: Option<&str> = match cfg!(windows) {
    true => Some(r"\\.\pipe\openssh-ssh-agent"),
    false => None,
};

pub(super) struct Agent<'a, S> {
    stream: S,
    interrupt: &'a Interrupt,
}

#[cfg(unix)]
pub(super) fn connect<'a>(
    socket: &Path,
    interrupt: &'a Interrupt,
) -> io::Result<Agent<'a, impl Read + Write + use<>>> {
    use socket2::{Domain, SockAddr, Socket, Type};
    let (stream, address) = (
        Socket::new(Domain::UNIX, Type::STREAM, None)?,
        SockAddr::unix(socket)?,
    );
    // Connecting waits too, once a stuck agent's queue is full, and goes by the limit for writing.
    stream.set_write_timeout(Some(TICK))?;
    stream.set_read_timeout(Some(TICK))?;
    patiently(interrupt, Instant::now() + PATIENCE, || {
        stream.connect(&address)
    })?;
    // Unlike the socket, this does not raise SIGPIPE in a C program when the agent has gone.
    let stream = std::os::unix::net::UnixStream::from(std::os::fd::OwnedFd::from(stream));
    Ok(Agent { stream, interrupt })
}

#[cfg(windows)]
pub(super) fn connect<'a>(
    pipe: &Path,
    interrupt: &'a Interrupt,
) -> io::Result<Agent<'a, impl Read + Write + use<>>> {
    let stream = patiently(interrupt, Instant::now() + PATIENCE, || {
        super::pipe::Pipe::open(pipe, TICK)
    })?;
    Ok(Agent { stream, interrupt })
}

#[cfg(not(any(unix, windows)))]
pub(super) fn connect<'a>(
    pipe: &Path,
    interrupt: &'a Interrupt,
) -> io::Result<Agent<'a, impl Read + Write + use<>>> {
    let stream = std::fs::File::options().read(true).write(true).open(pipe)?;
    Ok(Agent { stream, interrupt })
}

/// Repeats `call` while it only times out, or a signal breaks into it.
fn patiently<T>(
    interrupt: &Interrupt,
    deadline: Instant,
    mut call: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
    loop {
        match call() {
            Err(error) if matches!(error.kind(), Interrupted | TimedOut | WouldBlock) => {
                interrupt.check()?
            }
            result => return result,
        }
        if Instant::now() > deadline {
            return Err(io::Error::other("it did not answer in five minutes"));
        }
    }
}

fn malformed() -> io::Error {
    io::Error::other("its reply is malformed")
}

fn wire(key: &KeyData) -> io::Result<Vec<u8>> {
    ssh_key::encoding::Encode::encode_vec(key).map_err(io::Error::other)
}

fn prefixed(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

impl<S: Read + Write> Agent<'_, S> {
    pub(super) fn holds(&mut self, key: &KeyData) -> io::Result<bool> {
        let (key, reply) = (wire(key)?, self.ask(&[LIST], LIST_REPLY)?);
        // After their count, each key comes with a comment.
        let mut rest = reply.get(4..).ok_or_else(malformed)?;
        let mut keys = std::iter::from_fn(|| string(&mut rest)).step_by(2);
        Ok(keys.any(|held| held == key))
    }

    pub(super) fn sign(&mut self, key: &KeyData, data: &[u8]) -> io::Result<Signature> {
        let flags = if key.is_rsa() { RSA_SHA2_512 } else { 0 }.to_be_bytes();
        let request = [&[SIGN][..], &prefixed(&wire(key)?), &prefixed(data), &flags].concat();
        let reply = self.ask(&request, SIGN_REPLY)?;
        let signature = string(&mut &reply[..]).and_then(|bytes| bytes.try_into().ok());
        signature.ok_or_else(malformed)
    }

    /// Returns what follows the reply's type.
    fn ask(&mut self, request: &[u8], expected: u8) -> io::Result<Vec<u8>> {
        self.stream.write_all(&prefixed(request))?;
        let deadline = Instant::now() + PATIENCE;
        let mut len = [0; 4];
        self.receive(&mut len, deadline)?;
        let len @ 1..=MAX_REPLY_LEN = u32::from_be_bytes(len) as usize else {
            return Err(malformed());
        };
        let mut reply = crate::buffer::zeros(len)?;
        self.receive(&mut reply, deadline)?;
        match reply.remove(0) {
            kind if kind == expected => Ok(reply),
            FAILURE => Err(io::Error::other("it refused")),
            _ => Err(malformed()),
        }
    }

    fn receive(&mut self, mut room: &mut [u8], deadline: Instant) -> io::Result<()> {
        while !room.is_empty() {
            match patiently(self.interrupt, deadline, || self.stream.read(room))? {
                0 => return Err(io::Error::other("it hung up")),
                count => room = &mut room[count..],
            }
        }
        Ok(())
    }
}

/// Takes `replies` as an agent's answers to both requests.
#[cfg(feature = "_fuzzing")]
pub fn _fuzz_agent(replies: &[u8]) {
    struct Script<'a>(&'a [u8]);
    impl Read for Script<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(buffer)
        }
    }
    impl Write for Script<'_> {
        fn write(&mut self, data: &[u8]) -> io::Result<usize> {
            Ok(data.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let public = ed25519_dalek::SigningKey::from_bytes(&[7; 32]).verifying_key();
    let key = KeyData::Ed25519(ssh_key::public::Ed25519PublicKey(public.to_bytes()));
    let mut agent = Agent {
        stream: Script(replies),
        interrupt: &Interrupt::default(),
    };
    if agent.holds(&key).is_ok()
        && let Ok(signature) = agent.sign(&key, b"data")
    {
        assert!(super::signature::assemble(&key, signature, b"never signed").is_none());
    }
}
