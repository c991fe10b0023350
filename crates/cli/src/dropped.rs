//! Telling who can no longer open a file or a keyring.

use sealwright::file::Slot;

use crate::failure::note;

/// Names the readers of these former slots. A header does not say whose an age or passphrase slot is,
/// so those may have been named again, if the new readers include one of that kind.
pub fn report(name: &str, slots: &[Slot], has_passphrase: bool, has_recipients: bool) {
    let mut dropped = Vec::new();
    let (mut recipients, mut unknown) = (0, 0);
    for slot in slots {
        match slot {
            Slot::Key(_) | Slot::External(_) => dropped.push(slot.to_string()),
            Slot::Passphrase(_) | Slot::AgePassphrase(_) if has_passphrase => {
                dropped.push("the old passphrase, unless the new one is the same".into());
            }
            Slot::Passphrase(_) | Slot::AgePassphrase(_) => dropped.push("the passphrase".into()),
            Slot::Age(_) => recipients += 1,
            _ => unknown += 1,
        }
    }
    let plural = |count| if count == 1 { "" } else { "s" };
    if recipients > 0 {
        let unless = match has_recipients {
            false => "",
            true => ", unless named again",
        };
        let s = plural(recipients);
        dropped.push(format!("{recipients} age or SSH recipient{s}{unless}"));
    }
    if unknown > 0 {
        let s = plural(unknown);
        dropped.push(format!(
            "{unknown} slot{s} of a kind that this version does not know"
        ));
    }
    if !dropped.is_empty() {
        let dropped = dropped.join("; ");
        note(format_args!(
            "Dropped from the readers of {name}: {dropped}."
        ));
    }
}
