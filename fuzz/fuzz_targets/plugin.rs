//! All that an age plugin says, to both state machines of the client. No program is started.

#![no_main]

libfuzzer_sys::fuzz_target!(|answers: &[u8]| sealwright::_fuzz_plugin(answers));
