//! Files as a writer makes them.

use reference::formats::header::PADDED;
use reference::formats::{CIV, SPARKLE, armor, chunks};

use super::*;

pub fn cases() -> Vec<Case> {
    [shapes(), readers(), kinds()]
        .into_iter()
        .flatten()
        .collect()
}

fn shapes() -> Vec<Case> {
    let plain = |scenario, writer: Writer, len| {
        opens(
            case(scenario, &writer, &draft(&writer, len)),
            len,
            &author(),
        )
    };
    let padded = writer_with(|prefix| prefix.flags |= PADDED);
    let plaintexts = chunks::padded_to(padded.prefix, &data(SHORT), C + 20);
    let much_padding = Draft::of_plaintexts(&padded, &author(), &seed(), plaintexts);
    let much_padding = case("a chunk of only padding", &padded, &much_padding);
    let bound = Writer {
        context: b"tenant 7",
        ..writer()
    };
    vec![
        plain("empty", writer(), 0),
        plain("short", writer(), SHORT),
        plain("exactly one chunk", writer(), C),
        plain("several chunks", writer(), 2 * C + SHORT),
        plain("the default chunk size", writer_with(|p| p.c = 18), SHORT),
        plain("padded", padded, SHORT),
        opens(much_padding, SHORT, &author()),
        plain("CIV", writer_with(|p| p.config = CIV), SHORT),
        plain("Sparkle", writer_with(|p| p.config[0] |= SPARKLE), SHORT),
        plain("a context", bound, SHORT),
    ]
}

fn readers() -> Vec<Case> {
    let (writer, draft) = (writer(), draft(&writer(), SHORT));
    let file = seal(&writer, &draft);
    let slots = ["second key", "first key"].map(|key| writer.key_slot(&fixed(key)));
    let cases = [
        read("armor", b"", &[author()], armor::encode(&file)),
        read("rewrapped", b"", &[author()], draft.seal(&writer, &slots)),
        read("nobody is named", b"", &[], &file),
        read("the second trusted key", b"", &[insider(), author()], &file),
    ];
    cases.map(|case| opens(case, SHORT, &author())).into()
}

fn kinds() -> Vec<Case> {
    let signed_by = |key: &PrivateKey| {
        let file = seal(
            &writer(),
            &Draft::new(&writer(), key, &seed(), &data(SHORT)),
        );
        let case = read(&key.name(), b"", std::slice::from_ref(key), file);
        opens(case, SHORT, key)
    };
    let keys = PrivateKey::of_each_kind(fixed("author"));
    keys.iter().map(signed_by).collect()
}
