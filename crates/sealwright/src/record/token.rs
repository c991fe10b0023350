//! Tokens that expire.

use std::time::Duration;

use super::text::Form;
use super::{Kind, NONCE_LEN, Records};
use crate::{Error, KeyId, Keyring, Result, platform, random};

/// When a token was issued, and when it expires.
const TIMES_LEN: usize = 16;
/// How many seconds an issuer's clock may be ahead of a reader's.
const SKEW: u64 = 60;

/// Issues and opens the tokens of one purpose, such as `"password reset"`.
///
/// A token is text that is safe in a URL and a cookie, and has one spelling. It hides its data and
/// its times, and can be used any number of times until it expires.
///
/// ```
/// use std::time::Duration;
///
/// use sealwright::{Keyring, record::Tokens};
///
/// let resets = Tokens::new(&Keyring::generate()?, "password reset");
/// let token = resets.issue(b"", b"user 7", Duration::from_secs(900))?;
/// assert_eq!(resets.open(b"", &token, None)?, b"user 7");
/// # Ok::<(), sealwright::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tokens(Records);

impl Tokens {
    /// The primary key issues, and every key opens. Make this once and keep it.
    pub fn new(keyring: &Keyring, purpose: impl AsRef<[u8]>) -> Self {
        let setup = [b"sealwright token\0", purpose.as_ref()].concat();
        Self(Records::named(Kind::Randomized, keyring, &setup))
    }

    /// A token for `data` that expires after `ttl`. Opening needs the same `ad`, which is not stored.
    ///
    /// Times are whole seconds: `ttl` is rounded up, and counts from the start of this second.
    ///
    /// # Errors
    /// [`Error::Usage`] if `ttl` is zero or ends beyond 2<sup>64</sup> seconds, or if the token would
    /// be longer than 1 MiB. [`Error::Io`] if the system's random source fails.
    pub fn issue(&self, ad: &[u8], data: &[u8], ttl: Duration) -> Result<String> {
        self.issue_at(ad, data, ttl, platform::since_epoch().as_secs())
    }

    /// [`Tokens::issue`] by a clock of your own, which shows `now` seconds since 1970.
    ///
    /// # Errors
    /// The same.
    pub fn issue_at(&self, ad: &[u8], data: &[u8], ttl: Duration, now: u64) -> Result<String> {
        if ttl.is_zero() {
            return Err(Error::Usage(
                "every token expires, so its ttl must be above zero",
            ));
        }
        let expires = (now.checked_add(ttl.as_secs()))
            .and_then(|whole| whole.checked_add((ttl.subsec_nanos() > 0).into()))
            .ok_or(Error::Usage("the token's ttl is too long"))?;
        let (id, flex) = &self.0.subkeys[0];
        let len = self.0.overhead() + TIMES_LEN + data.len();
        Form::text_len(len)?;
        let nonce = random::token_nonce()?;
        // The data is sealed where it is put, so no other copy needs wiping.
        let mut token = Vec::with_capacity(len);
        token.extend_from_slice(&id.to_bytes());
        token.extend_from_slice(&[0; NONCE_LEN]);
        token.extend_from_slice(&now.to_le_bytes());
        token.extend_from_slice(&expires.to_le_bytes());
        token.extend_from_slice(data);
        token.resize(len, 0);
        flex.seal_in_place(&nonce, ad, &mut token[KeyId::LEN..])?;
        Form::Token.encode(&token)
    }

    /// The data of a token that is authentic, has not expired, and is no older than `max_age`.
    ///
    /// # Errors
    /// [`Error::BadText`] or [`Error::Rejected`] for what is no authentic token; see
    /// [`Tokens::missing_key`]. Only an authentic one gives [`Error::Expired`] or
    /// [`Error::NotYetValid`].
    pub fn open(
        &self,
        ad: &[u8],
        token: impl AsRef<[u8]>,
        max_age: Option<Duration>,
    ) -> Result<Vec<u8>> {
        self.open_at(ad, token, max_age, platform::since_epoch().as_secs())
    }

    /// [`Tokens::open`] by a clock of your own, which shows `now` seconds since 1970.
    ///
    /// # Errors
    /// The same.
    pub fn open_at(
        &self,
        ad: &[u8],
        token: impl AsRef<[u8]>,
        max_age: Option<Duration>,
        now: u64,
    ) -> Result<Vec<u8>> {
        let mut token = Form::Token.decode(token.as_ref())?;
        let (key, _) = self.0.split(&token).ok_or(Error::Rejected)?;
        let message = (self.0.subkeys[key].1).open_in_place(b"", ad, &mut token[KeyId::LEN..])?;
        let verdict = check_times(message, max_age, now);
        let len = if verdict.is_ok() {
            message.len() - TIMES_LEN
        } else {
            0
        };
        if len > 0 {
            let start = KeyId::LEN + NONCE_LEN + TIMES_LEN;
            token.copy_within(start..start + len, 0);
        }
        token[len..].fill(0);
        zeroize::optimization_barrier(&*token);
        token.truncate(len);
        verdict.map(|()| token)
    }

    /// The key that a token names, if the keyring lacks it. As for [`Records::missing_key`], the id
    /// is not authenticated.
    pub fn missing_key(&self, token: impl AsRef<[u8]>) -> Option<KeyId> {
        self.0
            .missing_key(&Form::Token.decode(token.as_ref()).ok()?)
    }
}

fn check_times(message: &[u8], max_age: Option<Duration>, now: u64) -> Result<()> {
    let ([issued, expires, ..], _) = message.as_chunks() else {
        return Err(Error::Rejected);
    };
    let (issued, expires) = (u64::from_le_bytes(*issued), u64::from_le_bytes(*expires));
    let age = Duration::from_secs(now.saturating_sub(issued));
    if now >= expires || max_age.is_some_and(|max_age| age > max_age) {
        return Err(Error::Expired);
    }
    if issued.saturating_sub(now) > SKEW {
        return Err(Error::NotYetValid);
    }
    Ok(())
}
