//! The parsers of recipient lists, identities and passphrase files.

#![no_main]

use sealwright::file::Encryptor;
use sealwright::{ErrorKind, Identity, Passphrase, Recipient};

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    let recipients = Recipient::parse_list(contents).and_then(|recipients| {
        assert_eq!(
            recipients[0].to_string().parse::<Recipient>().unwrap(),
            recipients[0]
        );
        // A plugin would be a program on this machine, chosen by the fuzzer.
        if recipients[0].is_plugin() {
            return Ok(0);
        }
        Encryptor::new()
            .recipient(&recipients[0])
            .encrypt(&b""[..], std::io::sink())
    });
    let errors = [
        recipients.err(),
        Identity::parse(contents).err(),
        Passphrase::read(contents).err(),
    ];
    for error in errors.into_iter().flatten() {
        assert_eq!(error.kind(), ErrorKind::Usage, "{error}");
    }
});
