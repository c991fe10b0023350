//! MEE-CBC against its reference, against OpenSSL, and by the number of its compressions.

mod compressions;
mod openssl;
mod properties;
mod s2n;

// `compressions` builds the library's own source files, which look for this module here.
#[path = "../../src/secret.rs"]
#[allow(dead_code, reason = "other schemes use the rest")]
mod secret;

use reference::mee_cbc::MeeCbc;

const KEYS: MeeCbc = MeeCbc {
    enc_key: *b"sixteen byte key",
    mac_key: *b"a separate key, thirty-two bytes",
};

fn message(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i * 7 % 251) as u8).collect()
}
