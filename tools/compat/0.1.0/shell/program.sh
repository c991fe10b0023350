#!/usr/bin/env bash
# A script written against the command of 0.1.0: every command, flag and exit code, and the samples.
# It runs in a copy of the samples, with `sealwright` on the PATH.
set -uo pipefail

passed=0 failed=0

# exits CODE COMMAND...: keeps the command's standard output in the file `stdout`.
exits() {
    local code=0
    "${@:2}" > stdout.new 2> stderr || code=$?
    mv stdout.new stdout
    if [[ $code == "$1" ]]; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAILED with $code, not $1: ${*:2}"
        cat stderr
    fi
}
ok() { exits 0 "$@"; }
# gives FILE ARGUMENT...: sealwright succeeds, and prints exactly the file's contents.
gives() { ok prints "$1" sealwright "${@:2}"; }
prints() { "${@:2}" | cmp - "$1" >&2; }
# shows FILE EXPRESSION: holds for the object `it` that `inspect --json` prints.
shows() {
    ok sealwright inspect --json "$1"
    ok python3 -c "import json; it = json.load(open('stdout')); assert $2, it"
}

seq 99999 > plain

while read -r file length kind secret context; do
    head -c "$length" plain > expected
    [[ $kind == passphrase ]] && kind='passphrase-file'
    [[ $context == - ]] && context=
    gives expected decrypt "--$kind" "$secret" --context "$context" "$file" < /dev/null
done < files.txt
for verb in rewrap rekey; do
    ok sealwright "$verb" -k keys/rotated.keys --to-key keys/other.keys files/och-sparkle-pad.swr
    ok sealwright "$verb" -k keys/other.keys --to-key keys/rotated.keys files/och-sparkle-pad.swr
    gives <(head -c 100 plain) decrypt -k keys/rotated.keys files/och-sparkle-pad.swr
done

# Help and version.
for flag in --version -V; do
    ok sealwright $flag
    ok grep -E '^sealwright [0-9]+\.[0-9]+\.[0-9]+.* \(back end: .+\)$' stdout
done
for flag in --help -h help; do ok sealwright $flag; done
for verb in keygen rotate encrypt decrypt verify inspect rewrap rekey completions manual; do
    ok sealwright $verb --help
done
for shell in bash zsh fish elvish powershell; do
    ok sealwright completions $shell
    ok grep rewrap stdout
done
ok sealwright manual
ok grep '^\.TH' stdout

# Keyrings.
ok sealwright keygen -o a.key
ok sealwright keygen --output b.key
ok test "$(stat -c %a a.key)" = 600
ok sealwright keygen -o -
ok grep '^SEALWRIGHT-KEY-1' stdout
ok sealwright encrypt -k a.key -o a.swr plain
ok sealwright rotate a.key
ok test "$(grep -c '^SEALWRIGHT-KEY-1' a.key)" = 2
gives plain decrypt -k a.key a.swr
ok sealwright encrypt --new-key c.key --output c.swr plain
gives plain decrypt --key a.key --key c.key c.swr
gives plain decrypt -k - c.swr < c.key
gives plain decrypt -k <(cat c.key) c.swr

# Inputs and outputs.
ok sealwright decrypt -k a.key -o copy a.swr
ok cmp copy plain
ok test "$(stat -c %a copy)" = 600
ok sealwright decrypt -k a.key -f --output copy a.swr
ok sealwright decrypt -k a.key --force -o copy a.swr
ok sealwright decrypt -k a.key -o /dev/null a.swr
gives plain decrypt -k a.key < <(sealwright encrypt -k a.key < plain)
gives plain decrypt -k a.key -o - - < <(seq 99999 | sealwright encrypt --key a.key -o - -)
gives /dev/null decrypt -k a.key < <(sealwright encrypt -k a.key < /dev/null)
gives plain decrypt -k a.key < <(sealwright encrypt -k a.key --exec -- seq 99999)
cp plain ./-dash
gives plain decrypt -k a.key < <(sealwright encrypt -k a.key -- -dash)
gives /dev/null verify -k a.key a.swr
gives /dev/null verify --key a.key --threads 2 --range 1K:1K < a.swr

# Settings.
shows a.swr "(it['version'], it['mode'], it['permutation'], it['chunk_size']) == (1, 'och', 'simpira', 65536)"
shows a.swr "(it['padded'], it['armored'], it['header_bytes'], it['payload_bytes']) == (False, False, 121, 588888)"
ok sealwright encrypt -k a.key --mode civ --permutation sparkle --pad --armor --context 'a b' --threads 3 -o set.swr plain
shows set.swr "(it['mode'], it['permutation'], it['padded'], it['armored'], it['payload_bytes']) == ('civ', 'sparkle', True, True, None)"
gives plain decrypt -k a.key --context='a b' --threads 1 set.swr
ok sealwright encrypt -k a.key --mode OCH --permutation Simpira -a -f -o set.swr plain
ok grep -x -e '-----BEGIN SEALWRIGHT FILE-----' set.swr
ok sealwright encrypt -k a.key --force -o set.swr plain
id=$(sed -n '2s/ .*//p' keys/rotated.txt)
shows files/every-slot.swr "[s['type'] for s in it['slots']] == ['key', 'key', 'passphrase'] + ['age'] * 4"
shows files/every-slot.swr "it['slots'][0]['id'] == '$id'"
shows files/every-slot.swr "[it['slots'][2][name] for name in ('memory_kib', 'passes', 'lanes')] == [64, 2, 3]"
shows files/ssh-rsa.swr "it['slots'][0]['kind'] == 'ssh-rsa'"
ok sealwright inspect < files/empty.swr
ok grep "key $id" stdout

# Ranges: the argument, and the bytes that it stands for.
for range in 5:10=5:10 1K:1KB=1024:1000 64KiB:1M=65536:999999 588880:=588880:99 1G:1T=999999:0; do
    bytes=${range#*=}
    tail -c "+$((${bytes%:*} + 1))" plain | head -c "${bytes#*:}" > expected
    gives expected decrypt -k a.key --range "${range%=*}" a.swr
    gives expected decrypt -k a.key --range "${range%=*}" < <(cat a.swr)
done

# Public keys.
recipient=$(grep ^age1 keys/x25519.pub)
ok sealwright encrypt -r "$recipient" --recipient "$(cat keys/ssh-rsa.pub)" -k a.key \
    -R keys/ssh-ed25519.pub --recipients-file keys/post-quantum.pub -o public.swr plain
for name in x25519 ssh-rsa ssh-ed25519 post-quantum; do gives plain decrypt -i keys/$name public.swr; done
gives /dev/null verify --identity keys/ssh-rsa --identity keys/x25519 files/x25519.swr

# Passphrases. A new one is slow, so each source makes one file and the cheap sample does the rest.
MADE_UP=$(cat keys/passphrase)
export MADE_UP
ok sealwright encrypt --passphrase-file keys/passphrase -k a.key -o file.swr plain
ok sealwright encrypt --passphrase-env MADE_UP -o variable.swr plain
ok sealwright encrypt --passphrase-fd 3 -o descriptor.swr plain 3< keys/passphrase
gives plain decrypt --passphrase-env MADE_UP descriptor.swr
cheap=(--context 'backups/mönday' files/every-slot.swr)
ok sealwright verify --passphrase-file keys/passphrase --max-passphrase-memory 1M "${cheap[@]}"
ok sealwright verify --passphrase-file <(printf %s "$MADE_UP") "${cheap[@]}"
ok sealwright verify --passphrase-env MADE_UP "${cheap[@]}"
ok sealwright verify --passphrase-fd 0 "${cheap[@]}" <<< "$MADE_UP"
MADE_UP=wrong exits 1 sealwright verify --passphrase-env MADE_UP "${cheap[@]}"
exits 1 sealwright verify --passphrase-env MADE_UP --max-passphrase-memory 8K "${cheap[@]}"

# Changing who can open a file.
for verb in rewrap rekey; do
    cp files/every-slot.swr moved.swr
    move=(sealwright "$verb" --context 'backups/mönday' --threads 2 moved.swr)
    ok "${move[@]}" --passphrase-env MADE_UP --max-passphrase-memory 1G --to-recipient "$recipient"
    ok "${move[@]}" -i keys/x25519 --to-key a.key --to-passphrase-file keys/passphrase
    shows moved.swr "sorted(s['type'] for s in it['slots']) == ['key', 'passphrase']"
    ok "${move[@]}" -k a.key --to-key b.key
    gives <(head -c 100 plain) decrypt -k b.key --context 'backups/mönday' moved.swr
    exits 1 "${move[@]}" -k a.key --to-key b.key
    exits 2 "${move[@]}" -k b.key
done

# 1: not authentic, or no key fits.
head -c -1 a.swr > cut.swr
exits 1 sealwright decrypt -k b.key a.swr
exits 1 sealwright decrypt -k a.key --context other a.swr
exits 1 sealwright decrypt -k a.key -o never cut.swr
exits 1 sealwright verify -k a.key cut.swr
exits 1 sealwright verify -k a.key plain
exits 1 sealwright inspect plain

# 2: wrong usage, or an unusable key file.
exits 2 sealwright
exits 2 sealwright encrypt --no-such-flag
exits 2 sealwright encrypt -o never plain
exits 2 sealwright encrypt -k missing.key -o never plain
exits 2 sealwright encrypt -k plain -o never a.swr
exits 2 sealwright encrypt -r nobody -o never plain
exits 2 sealwright encrypt --passphrase-env NOT_SET_ANYWHERE -o never plain
exits 2 sealwright encrypt -k a.key -o a.swr plain
exits 2 sealwright encrypt -k a.key --force -o a.key plain
exits 2 sealwright encrypt --new-key a.key -o never plain
exits 2 sealwright keygen -o a.key
exits 2 sealwright rotate missing.key

# 3: an I/O error, or a failed command.
exits 3 sealwright encrypt -k a.key -o never missing
exits 3 sealwright encrypt -k a.key -o missing/never plain
exits 3 sealwright encrypt -k a.key -o never --exec -- false
exits 3 sealwright decrypt -k a.key -o /dev/full a.swr
ok test ! -e never

echo "$passed passed, $failed failed"
((failed == 0))
