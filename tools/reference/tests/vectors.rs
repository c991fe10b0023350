//! The vectors in the repository are those that the generator writes.

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn the_generated_vectors_are_current() {
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../vectors");
    let made = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated-vectors");
    if made.exists() {
        fs::remove_dir_all(&made).unwrap();
    }
    fs::create_dir_all(&made).unwrap();
    let generator = Command::new(env!("CARGO_BIN_EXE_vectors"))
        .arg(&made)
        .status();
    assert!(generator.unwrap().success());

    for entry in fs::read_dir(&made).unwrap() {
        let name = entry.unwrap().file_name();
        assert!(kept.join(&name).exists(), "{name:?} is missing");
    }
    for entry in fs::read_dir(&kept).unwrap() {
        let name = entry.unwrap().file_name();
        let text = fs::read_to_string(kept.join(&name)).unwrap();
        let generated = fs::read_to_string(made.join(&name)).ok();
        if generated.is_some() || text.contains("Computed by tools/reference.") {
            assert!(
                generated == Some(text),
                "{name:?} is not what `cargo run -p reference --bin vectors -- vectors` writes"
            );
        }
    }
}
