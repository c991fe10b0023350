//! From the program into the tunnel.

use std::future::{pending, poll_fn};
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use sealwright::channel::Sealer;
use sealwright::channel::hazmat::CHUNK_OVERHEAD;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use crate::tunnel::batch::{self, Batch, READ_LEN};
use crate::tunnel::fault::Fault;
use crate::tunnel::socket::{Reader, Writer};

/// Reads the program's bytes and seals them.
pub struct Sender<'a> {
    plain: Reader<'a>,
    pub sealer: Sealer,
    /// The longest message that the peer takes and that fills its last chunk.
    piece_len: usize,
    sent: &'a AtomicU64,
    /// Whether a write to the program has failed. The system reports a reset only once, so the end
    /// that a read then finds may be none.
    is_broken: &'a AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Read {
    Data,
    End,
}

impl<'a> Sender<'a> {
    pub fn new(
        plain: Reader<'a>,
        sealer: Sealer,
        sent: &'a AtomicU64,
        is_broken: &'a AtomicBool,
    ) -> Self {
        let (cap, chunk_len) = (sealer.max_message_len(), sealer.chunk_len());
        // A peer that takes no byte gets an error from the sealer.
        let piece_len = ((cap + 1) / chunk_len * chunk_len).checked_sub(1);
        Self {
            plain,
            sealer,
            piece_len: piece_len.unwrap_or(cap.max(1)),
            sent,
            is_broken,
        }
    }

    /// Waits until the program's connection fails, once it has ended its own direction.
    pub async fn failure(&mut self) -> Fault {
        Fault::PlainIn(self.plain.failure().await)
    }

    /// Waits until the program writes or fails, once nothing can be sent.
    pub async fn interruption(&mut self) {
        if let Ok(0) = self.plain.read(&mut [0]).await {
            pending().await
        }
    }

    /// Seals into `out` what one read gives: at most `chunks` chunks, apart from changes of key.
    pub fn poll_seal(
        &mut self,
        cx: &mut Context<'_>,
        chunks: usize,
        out: &mut Vec<u8>,
    ) -> Poll<Result<Read, Fault>> {
        let chunk_len = self.sealer.chunk_len();
        let per_piece = self.piece_len / chunk_len + 1;
        let limit = chunks / per_piece * self.piece_len
            + (chunks % per_piece * chunk_len).saturating_sub(1);
        let sealed = batch::poll_read(&mut self.plain, cx, limit, |bytes| {
            let mut pieces = bytes.chunks(self.piece_len);
            (pieces.try_for_each(|piece| self.sealer.seal(piece, out))).map(|()| bytes.len())
        });
        Poll::Ready(
            match (ready!(sealed).map_err(Fault::PlainIn)?).map_err(Fault::Sealing)? {
                0 if self.is_broken.load(Ordering::Relaxed) => {
                    Err(Fault::PlainIn(io::ErrorKind::BrokenPipe.into()))
                }
                0 => Ok(Read::End),
                len => {
                    self.sent.fetch_add(len as u64, Ordering::Relaxed);
                    Ok(Read::Data)
                }
            },
        )
    }
}

/// Sends bytes as they come, and filler after each silence of `keepalive`.
pub async fn send(
    sender: &mut Sender<'_>,
    mut wire: Writer<'_>,
    keepalive: Duration,
) -> Result<(), Fault> {
    let chunks = READ_LEN / (sender.sealer.chunk_len() + CHUNK_OVERHEAD);
    loop {
        let reading = poll_fn(|cx| {
            let mut batch = Batch::new();
            let read = sender.poll_seal(cx, chunks, &mut batch);
            read.map_ok(|read| (Some(read), batch))
        });
        let waited = timeout(keepalive, reading).await;
        let (read, mut batch) = waited.unwrap_or_else(|_| Ok((None, Batch::new())))?;
        match read {
            Some(Read::Data) => Ok(()),
            Some(Read::End) => sender.sealer.close(&mut batch),
            None => sender.sealer.filler(&mut batch),
        }
        .map_err(Fault::Sealing)?;
        let written = wire.write_all(&batch).await;
        written.map_err(|error| Fault::of_write(error, read == Some(Read::Data)))?;
        if read == Some(Read::End) {
            return Ok(());
        }
    }
}
