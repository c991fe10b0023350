use serde_json::{Value, json};

use crate::sandbox::Sandbox;

#[test]
fn every_option_round_trips_through_files_and_pipes() {
    Sandbox::new().ok(
        "for options in '' '--mode civ' '--permutation sparkle' --pad --armor '--threads 3'; do
           sealwright encrypt -k key $options --context é --force -o file plain
           sealwright verify -k key --context é file
           sealwright decrypt -k key --context é --force -o copy file
           cmp plain copy
           cat plain | sealwright encrypt -k key $options -o - - | sealwright decrypt -k key | cmp plain
         done",
    );
}

#[test]
fn a_stream_of_many_batches_round_trips_on_any_number_of_threads() {
    Sandbox::new().ok("seq 2000000 > long
        for n in 1 2 7 1000; do
          sealwright encrypt -k key --threads $n long | sealwright decrypt -k key --threads $n | cmp long
        done");
}

#[test]
fn memory_does_not_grow_with_the_stream() {
    let count = Sandbox::new().ok("head -c 200M /dev/zero |
        (ulimit -d 32768; sealwright encrypt -k key --pad --threads 4) |
        (ulimit -d 32768; sealwright decrypt -k key --threads 4) | wc -c");
    assert_eq!(count.trim(), "209715200");
}

#[test]
fn odd_file_names_work() {
    Sandbox::new().ok(
        r"cp plain ./-dash; cp key $'k\xffy'; long=$(printf 'x%.0s' {1..255})
        sealwright encrypt -k $'k\xffy' -o $long -- -dash
        sealwright decrypt -k key --force --output=-dash $long
        cmp plain ./-dash",
    );
}

#[test]
fn keys_may_come_from_pipes() {
    Sandbox::new().ok("sealwright keygen -o - > other
        sealwright verify -k <(cat other) -k <(tr A-Z a-z < key) sealed
        cat key | sealwright verify -k - sealed");
}

#[test]
fn ranges_are_the_same_from_files_pipes_and_armor() {
    Sandbox::new().ok("sealwright encrypt -k key --armor --pad -o text plain
        for range in 0:0 0:1 65535:2 65536:65536 131072:1 199999:9 200000:1 999999:1 1K:2KB 64KiB:; do
          start=${range%:*} length=${range#*:}
          dd if=plain of=expected iflag=skip_bytes,count_bytes skip=$start count=${length:-1G} bs=64K status=none
          sealwright decrypt -k key --range $range sealed | cmp expected
          sealwright decrypt -k key --range $range text | cmp expected
          cat sealed | sealwright decrypt -k key --range $range | cmp expected
        done");
}

#[test]
fn a_range_reads_only_its_own_chunks_but_notices_a_cut() {
    let sandbox = Sandbox::new();
    sandbox.ok("head -c -1 sealed > cut
        for at in 200 140000; do dd if=/dev/zero of=sealed bs=1 seek=$at count=32 conv=notrunc; done
        sealwright verify -k key --range 64K:64K sealed");
    sandbox.fails(
        1,
        "at byte 131257",
        "sealwright verify -k key --range 64K:65537 sealed",
    );
    sandbox.fails(
        1,
        "at byte 196825",
        "sealwright verify -k key --range 0:1 cut",
    );
    sandbox.fails(
        1,
        "at byte 196825",
        "cat cut | sealwright verify -k key --range 0:1",
    );
}

#[test]
fn inspect_needs_no_key() {
    let sandbox = Sandbox::new();
    let id = sandbox.id("key");
    let text = sandbox.ok("sealwright inspect sealed");
    assert!(
        text.contains(&format!("key {id}")) && text.contains("200000 bytes"),
        "{text}"
    );

    let printed = sandbox.ok("sealwright encrypt -k key --mode civ --pad -o padded plain
                              sealwright inspect --json padded");
    let expected = json!({
        "format": "sealwright", "version": 1, "mode": "civ", "permutation": "simpira", "chunk_size": 65536,
        "padded": true, "armored": false, "header_bytes": 121, "payload_bytes": 200_704,
        "slots": [{"type": "key", "id": id}], "signed": false, "ssh_fingerprints": [null],
    });
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), expected);
}

#[test]
fn the_version_names_the_back_end() {
    let version = Sandbox::empty().ok("sealwright --version");
    assert!(
        version.contains(sealwright::Backend::best().name()),
        "{version}"
    );
}

#[test]
fn completions_and_the_manual_cover_the_options() {
    let sandbox = Sandbox::empty();
    let offered = sandbox.ok("source <(sealwright completions bash)
        COMP_WORDS=(sealwright encrypt --new) COMP_CWORD=2
        _sealwright sealwright --new encrypt; echo ${COMPREPLY[@]}");
    assert_eq!(offered.trim(), "--new-key");
    let manual = sandbox.ok("sealwright manual");
    for part in [
        ".TH sealwright 1",
        "SEALWRIGHT REWRAP",
        "SEALWRIGHT KEY PROMOTE",
        r"\-\-passphrase\-fd",
        "EXIT CODES",
    ] {
        assert!(manual.contains(part), "{part}");
    }
}
