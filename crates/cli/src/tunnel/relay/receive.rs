//! From the tunnel to the program.

use std::future::poll_fn;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use sealwright::channel::{Error, Event, Opener};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use crate::tunnel::batch::{self, Batch, READ_LEN};
use crate::tunnel::fault::Fault;
use crate::tunnel::socket::{Reader, Writer};

/// Passes on the peer's messages, and its close as the end of the stream.
///
/// `patience` runs only while the wire is being read: a peer cannot be heard while the program is
/// slow, and sends nothing after its close.
pub async fn receive(
    mut wire: Reader<'_>,
    mut plain: Writer<'_>,
    mut opener: Opener,
    patience: Duration,
    received: &AtomicU64,
) -> Result<(), Fault> {
    while !opener.is_closed() {
        let reading = poll_fn(|cx| {
            batch::poll_read(&mut wire, cx, READ_LEN, |bytes| {
                let mut batch = Batch::new();
                (open(&mut opener, bytes, &mut batch), batch)
            })
        });
        let read = match patience {
            Duration::ZERO => reading.await,
            _ => (timeout(patience, reading).await).map_err(|_| Fault::Silent(patience))?,
        };
        let (opened, batch) = read.map_err(Fault::WireIn)?;
        // What came before any damage is authentic.
        plain.write_all(&batch).await.map_err(Fault::PlainOut)?;
        received.fetch_add(batch.len() as u64, Ordering::Relaxed);
        opened.map_err(Fault::Opening)?;
    }
    plain.shutdown().await.map_err(Fault::PlainOut)
}

fn open(opener: &mut Opener, mut bytes: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
    if bytes.is_empty() {
        return opener.finish();
    }
    while !bytes.is_empty() {
        if let Some(Event::Message(message)) = opener.feed(&mut bytes)? {
            (out.try_reserve(message.len())).map_err(|_| Error::OutOfMemory)?;
            out.extend_from_slice(message);
        }
    }
    Ok(())
}
