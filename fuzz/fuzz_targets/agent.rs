//! All that an SSH agent says, to a request for its keys and one for a signature. No socket is opened.

#![no_main]

libfuzzer_sys::fuzz_target!(|replies: &[u8]| sealwright::_fuzz_agent(replies));
