use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::common::*;

const BEGIN: &str = "-----BEGIN SEALWRIGHT FILE-----";
const END: &str = "-----END SEALWRIGHT FILE-----";

fn armored(len: usize) -> String {
    String::from_utf8(seal(&encryptor().armor(true), &data(len))).unwrap()
}

#[test]
fn armor_is_the_file_in_base64_at_64_columns() {
    for len in (0..50).chain([C, 70 * C]) {
        let text = armored(len);
        let lines: Vec<_> = text.lines().collect();
        let [BEGIN, full @ .., last, END] = &lines[..] else {
            panic!("{text}")
        };
        assert!(full.iter().all(|line| line.len() == 64) && (1..=64).contains(&last.len()));
        let file = STANDARD.decode(full.concat() + last).unwrap();
        assert!(open(&decryptor(), &file[..]).unwrap() == data(len));
    }
}

#[test]
fn armor_is_read_as_people_save_it() {
    for saved in as_people_save_it(&armored(500)) {
        for limit in [1, 7, usize::MAX] {
            assert_eq!(
                open(&decryptor(), trickle(&saved, limit)).unwrap(),
                data(500)
            );
        }
    }
}

#[test]
fn lines_may_have_any_length() {
    let base64 = STANDARD.encode(seal(&encryptor(), &data(50 * C)));
    for columns in [3, 76, base64.len()] {
        let lines: Vec<_> = base64.as_bytes().chunks(columns).collect();
        let lead = "\n".repeat(if columns == 3 { 250 } else { 1000 });
        let body = String::from_utf8(lines.join(&b'\n')).unwrap();
        let text = format!("{lead}{BEGIN}\n{body}\n{END}");
        assert!(open(&decryptor(), text.as_bytes()).unwrap() == data(50 * C));
    }
}

#[test]
fn other_text_is_refused_by_name() {
    let text = armored(1);
    for (changed, cause) in [
        (format!("Hi Bob,\n{text}"), "before the armor"),
        (format!("{text}Regards\n"), "follows its END line"),
        (format!("{text}{text}"), "follows its END line"),
        (text.replace(END, ""), "END line is missing"),
        (text.replace(BEGIN, ""), "without the armor's BEGIN"),
        (text.replace("END SEAL", "END AGE"), "END line is wrong"),
        (
            text.replace(END, &format!("AAAA\n{END}")),
            "other than Base64",
        ),
        (text.replacen('\n', "\n> ", 2), "other than Base64"),
    ] {
        let message = refusal(&decryptor(), changed.as_bytes());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn every_cut_and_every_flipped_byte_is_refused() {
    let mut text = armored(1).trim_end().as_bytes().to_vec();
    for position in 0..text.len() {
        assert!(open(&decryptor(), &text[..position]).is_err());
        text[position] ^= 0x10;
        assert!(open(&decryptor(), &text[..]).is_err());
        text[position] ^= 0x10;
    }
}
