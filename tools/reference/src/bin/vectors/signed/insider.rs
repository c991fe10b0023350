//! What a reader can do to a file, since it knows the file key.

use reference::formats::header::{self, PADDED};
use reference::formats::ssh::Signature;
use reference::formats::{Refusal, chunks, ed25519, signed};

use super::*;

pub fn cases() -> Vec<Case> {
    let groups = [changed_chunks(), cuts(), signers(), reuse(), framing()];
    groups.into_iter().flatten().collect()
}

/// The author's file of `len` bytes, after a change.
fn changed(scenario: &str, len: usize, change: impl FnOnce(&mut Draft)) -> Case {
    let mut draft = draft(&writer(), len);
    change(&mut draft);
    case(scenario, &writer(), &draft)
}

/// Other data in the same file, with the insider's own v.
fn own_draft(key: &PrivateKey) -> Draft {
    Draft::new(&writer(), key, &fixed("insider's seed"), b"forged")
}

fn other_file() -> Writer<'static> {
    Writer {
        file_key: fixed("another file key"),
        ..writer()
    }
}

fn changed_chunks() -> Vec<Case> {
    let mut forged = draft(&writer(), SHORT);
    forged.chunks[0].0[0] ^= 1;
    let foreign = |seed| Draft::new(&other_file(), &author(), &seed, b"another file").chunks;

    // Only the owner of v can sign a chunk whose tag is wrong.
    let mut mistagged = seal(&writer(), &draft(&writer(), SHORT));
    let mut chunk = writer().chunk(0, &data(SHORT));
    mistagged.truncate(mistagged.len() - chunk.len() - ed25519::SIGNATURE_LEN);
    *chunk.last_mut().expect("a tag") ^= 1;
    let signature = ed25519::sign(&seed(), &signed::chunk_message(&writer(), 0, &chunk));
    mistagged.extend([chunk, signature].concat());

    let cases = [
        case("a changed chunk", &writer(), &forged),
        read(
            "a changed chunk, and nobody is named",
            b"",
            &[],
            seal(&writer(), &forged),
        ),
        changed("a changed chunk that is not the last", C, |d| {
            d.chunks[0].0[C - 1] ^= 1
        }),
        changed("a longer last chunk", SHORT, |d| d.chunks[0].0.push(0)),
        changed("two chunks swapped", 2 * C, |d| d.chunks.swap(0, 1)),
        changed("the first chunk dropped", C + SHORT, |d| {
            drop(d.chunks.remove(0))
        }),
        changed("a chunk of another file", SHORT, |d| {
            d.chunks = foreign(fixed("another seed"))
        }),
        changed("a chunk of another file with the same v", SHORT, |d| {
            d.chunks = foreign(seed())
        }),
        changed("a chunk signed with another v", SHORT, |d| {
            d.chunks = own_draft(&insider()).chunks
        }),
        changed("a chunk's signature of zeros", SHORT, |d| {
            d.chunks[0].1.fill(0)
        }),
        read(
            "a signed chunk with a wrong tag",
            b"",
            &[author()],
            mistagged,
        ),
    ];
    cases.map(|case| case.invalid(Refusal::Payload)).into()
}

fn cuts() -> Vec<Case> {
    let padded = writer_with(|prefix| prefix.flags |= PADDED);
    let padded_to = |len| chunks::padded_to(padded.prefix, &data(SHORT), len);
    let mut less_padding = Draft::of_plaintexts(&padded, &author(), &seed(), padded_to(C + 20));
    less_padding.chunks[1].0 = padded_to(C + 10).remove(1);
    let mut lower_count = draft(&padded, SHORT);
    lower_count.chunks[0].0 = chunks::plaintexts(padded.prefix, &data(SHORT - 1)).remove(0);
    let cases = [
        changed("cut to a new empty chunk", SHORT, |d| d.chunks[0].0.clear()),
        changed(
            "cut at a chunk, with a new empty last one",
            C + SHORT,
            |d| d.chunks[1].0.clear(),
        ),
        changed("cut at a chunk", C, |d| d.chunks.truncate(1)),
        changed("no chunk", SHORT, |d| d.chunks.clear()),
        changed("an empty chunk with no signature", 0, |d| {
            d.chunks[0].1.clear()
        }),
        changed("a signature that is a byte short", SHORT, |d| {
            d.chunks[0].1.truncate(63)
        }),
        changed("a byte after the last signature", SHORT, |d| {
            d.chunks[0].1.push(0)
        }),
        case("a changed chunk of only padding", &padded, &less_padding),
        case("data turned into padding", &padded, &lower_count),
    ];
    cases.map(|case| case.invalid(Refusal::Payload)).into()
}

fn signers() -> Vec<Case> {
    let unsigned = writer_with(|prefix| prefix.flags = 0);
    let stripped = unsigned.seal(&[unsigned.key_slot(&fixed("first key"))], &data(SHORT));
    let anew = Draft::new(
        &writer(),
        &insider(),
        &fixed("insider's seed"),
        &data(SHORT),
    );
    let anew = seal(&writer(), &anew);

    let mut swapped = own_draft(&insider());
    swapped
        .signer
        .splice(32.., draft(&writer(), 0).signer.split_off(32));
    let mut renamed = own_draft(&insider());
    let message = signed::signer_message(&writer(), &renamed.signer[..32]);
    let signature = Signature::blank(&author()).signed(&insider(), &message);
    renamed.signer.splice(32.., signature.to_bytes());

    let sk = |application: &str| PrivateKey::Sk(author().into(), application.into());
    let by_sk = seal(&writer(), &own_draft(&sk("ssh:")));
    let untrusted =
        |scenario, key, file| read(scenario, b"", &[key], file).invalid(Refusal::Untrusted);
    vec![
        read("the signature stripped", b"", &[author()], stripped).invalid(Refusal::Unsigned),
        untrusted("signed anew", author(), &anew),
        opens(
            read("signed anew, and nobody is named", b"", &[], &anew),
            SHORT,
            &insider(),
        ),
        untrusted("the trusted point in a security key", author(), &by_sk),
        untrusted(
            "a security key for another application",
            sk("ssh:other"),
            &by_sk,
        ),
        case("another V under the author's S", &writer(), &swapped).invalid(Refusal::Signer),
        case("the author's key in another's S", &writer(), &renamed).invalid(Refusal::Signer),
    ]
}

/// The chunks are signed for their new file, so that only S is at fault.
fn reuse() -> Vec<Case> {
    let bound = Writer {
        context: b"tenant 7",
        ..writer()
    };
    let reused = |(change, target): (&str, Writer)| {
        let mut moved = draft(&target, SHORT);
        moved.signer = draft(&writer(), SHORT).signer;
        case(&format!("S under another {change}"), &target, &moved).invalid(Refusal::Signer)
    };
    let targets = [
        ("file key", other_file()),
        ("context", bound),
        ("chunk size", writer_with(|prefix| prefix.c = 13)),
        (
            "flag for padding",
            writer_with(|prefix| prefix.flags |= PADDED),
        ),
    ];
    targets.map(reused).into()
}

fn framing() -> Vec<Case> {
    let file = seal(&writer(), &draft(&writer(), SHORT));
    let parts = header::parse(&file).expect("a header");
    let end = file.len() - parts.chunks.len();
    let start = end - parts.signer.expect("a signer").len();
    let with_len = |len: u32, signer: &[u8]| {
        [&file[..start - 4], &len.to_le_bytes(), signer, parts.chunks].concat()
    };
    let mut mistagged = file.clone();
    mistagged[end - 1] ^= 1;
    let bytes =
        |scenario, file: &[u8], refusal| read(scenario, b"", &[author()], file).invalid(refusal);
    let holding = |scenario, len| changed(scenario, SHORT, |d| d.signer.truncate(len));
    let unknown = writer_with(|prefix| prefix.flags |= 4);
    vec![
        bytes("a signer with a wrong tag", &mistagged, Refusal::Signer),
        bytes("a signer of length 0", &with_len(0, b""), Refusal::Signer),
        bytes(
            "a signer of length 2^32 - 1",
            &with_len(u32::MAX, &file[start..end]),
            Refusal::Header,
        ),
        bytes(
            "cut before the signer's length",
            &file[..start - 4],
            Refusal::Header,
        ),
        bytes(
            "cut in the signer's length",
            &file[..start - 2],
            Refusal::Header,
        ),
        bytes("cut in the signer", &file[..end - 1], Refusal::Header),
        holding("a signer that holds nothing", 0).invalid(Refusal::Signer),
        holding("a signer that holds only V", 32).invalid(Refusal::Signer),
        case("flag bit 2", &unknown, &draft(&unknown, SHORT)).invalid(Refusal::Header),
    ]
}
