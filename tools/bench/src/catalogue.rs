//! Everything that can be timed, by name.

use aws_lc_rs::aead as aws;
use ring::aead as ring;
use sealwright::channel::Cipher;
use sealwright_core::Backend;
use sealwright_core::flex::{Config, Permutation};
use sealwright_core::riv::BlockSize::{B256, B1024};

use crate::measure::Entry;
use crate::peers::{self, by_aws_lc, by_ring};
use crate::shape::Shape;
use crate::{copa, cpu, flex, intermac, mee_cbc, riv, serial};

const SPARKLE: Config = Config::OCH.with_permutation(Permutation::Sparkle);
const ROBUST: Config = Config::robust_unauthenticated();

/// A name that starts with `key-` times the setting up of a key in place of each message.
#[rustfmt::skip]
pub const CATALOGUE: &[(&str, Maker)] = &[
    ("och", |s| vec![flex::single(s, Config::OCH)]),
    ("och-copying", |s| vec![flex::copying(s)]),
    ("och-batch", |s| vec![flex::batch(s, Config::OCH)]),
    ("och-hidden", |s| vec![flex::single(s, Config::OCH.with_hidden_nonce(32).unwrap())]),
    ("och-sparkle", |s| vec![flex::single(s, SPARKLE)]),
    ("civ", |s| vec![flex::single(s, Config::CIV)]),
    ("civ-batch", |s| vec![flex::batch(s, Config::CIV)]),
    ("robust", |s| vec![flex::single(s, ROBUST)]),
    ("riv", |s| vec![riv::three_passes(s, B1024)]),
    ("riv-256", |s| vec![riv::three_passes(s, B256)]),
    ("riv2", |s| vec![riv::two_passes(s, B1024)]),
    ("riv2-256", |s| vec![riv::two_passes(s, B256)]),
    ("cope", |s| vec![copa::cope(s)]),
    ("copa", |s| vec![copa::copa(s)]),
    ("copa-paper", |s| vec![copa::paper(s)]),
    ("copa-1-thread", |s| vec![copa::on_threads(s, 1)]),
    ("copa-2-threads", |s| vec![copa::on_threads(s, 2)]),
    ("mee-cbc", |s| vec![mee_cbc::ours(s)]),
    ("im-aes128-gcm", |s| vec![intermac::with(s, Cipher::Aes128Gcm)]),
    ("im-aes256-gcm", |s| vec![intermac::with(s, Cipher::Aes256Gcm)]),
    ("im-chacha-poly", |s| vec![intermac::with(s, Cipher::ChaChaPoly)]),
    ("im-scan", |s| vec![intermac::scan(s)]),

    ("gcm-128", |s| both(s, &ring::AES_128_GCM, &aws::AES_128_GCM)),
    ("gcm-256", |s| both(s, &ring::AES_256_GCM, &aws::AES_256_GCM)),
    ("gcm-256-aws-lc", |s| vec![by_aws_lc::aead(&aws::AES_256_GCM, s)]),
    ("gcm-256-rustcrypto", |s| vec![peers::rustcrypto_gcm(s)]),
    ("chacha", |s| both(s, &ring::CHACHA20_POLY1305, &aws::CHACHA20_POLY1305)),
    ("chacha-ring", |s| vec![by_ring::aead(&ring::CHACHA20_POLY1305, s)]),
    ("ctx", |s| vec![by_ring::ctx(s), by_aws_lc::ctx(s)]),
    ("gcm-siv-128", |s| vec![by_aws_lc::aead(&aws::AES_128_GCM_SIV, s)]),
    ("gcm-siv-256", |s| vec![by_aws_lc::aead(&aws::AES_256_GCM_SIV, s)]),
    ("siv-256", |s| vec![peers::aes_256_siv(s)]),
    ("ocb-256", |s| peers::aes_256_ocb(s).into_iter().collect()),
    ("aegis-256", |s| vec![peers::aegis_256(s)]),
    ("aegis-256x4", |s| vec![peers::aegis_256x4(s)]),
    ("ctr-128", |s| vec![copa::ctr(s)]),
    ("tc1", serial::tc1),
    ("tc3", serial::tc3),
    ("mcbc", serial::mcbc),
    ("mcoe-g", serial::mcoe_g),
    ("cbc-aws-lc", cbc_of_aws_lc),
    ("cbc-openssl", |s| mee_cbc::openssl_stitched(s).into_iter().collect()),
    ("cbc", |s| cbc_of_aws_lc(s).into_iter().chain(mee_cbc::openssl_stitched(s)).collect()),

    ("key-och", |s| vec![flex::key(s, Config::OCH)]),
    ("key-och-sparkle", |s| vec![flex::key(s, SPARKLE)]),
    ("key-civ", |s| vec![flex::key(s, Config::CIV)]),
    ("key-robust", |s| vec![flex::key(s, ROBUST)]),
    ("key-riv", |s| vec![riv::key(s, B1024)]),
    ("key-riv-256", |s| vec![riv::key(s, B256)]),
    ("key-copa", |s| vec![copa::key(s)]),
    ("key-mee-cbc", |s| vec![mee_cbc::key(s)]),
    ("key-im-aes128-gcm", |s| vec![intermac::key(s, Cipher::Aes128Gcm)]),
    ("key-gcm-256", |s| vec![by_ring::setup(&ring::AES_256_GCM, s), by_aws_lc::setup(&aws::AES_256_GCM, s)]),
    ("key-gcm-siv-256", |s| vec![by_aws_lc::setup(&aws::AES_256_GCM_SIV, s)]),
    ("key-siv-256", |s| vec![peers::aes_256_siv_key(s)]),

    ("clock", |_| vec![cpu::clock()]),
    ("ceiling", |s| cpu::ceiling(s, 1).into_iter().collect()),
    ("half-ceiling", |s| cpu::ceiling(s, 2).into_iter().collect()),
];

type Maker = fn(Shape) -> Entry;

fn both(shape: Shape, ring: &'static ring::Algorithm, aws: &'static aws::Algorithm) -> Entry {
    vec![by_ring::aead(ring, shape), by_aws_lc::aead(aws, shape)]
}

fn cbc_of_aws_lc(shape: Shape) -> Entry {
    let mut entry = vec![mee_cbc::aws_lc_aead(shape)];
    entry.extend(mee_cbc::aws_lc_stitched(shape));
    entry
}

/// The entry for a name and its settings, such as `och,len=1024,offset=1`.
pub fn entry(spec: &str, backend: Backend) -> Option<Entry> {
    let mut parts = spec.split(',');
    let wanted = parts.next()?;
    let (_, make) = CATALOGUE.iter().find(|(name, _)| *name == wanted)?;
    Some(make(Shape::parse(parts, backend)?))
}
