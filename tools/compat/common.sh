# shellcheck shell=bash
# What the guards share. Each runs in the repository's root, with a release's folder as its argument.
set -euo pipefail

release=$1
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

die() { echo "compat: $*" >&2; exit 1; }

enter_copy_of_samples() {
    cp -R "$release/samples" "$scratch"
    cd "$scratch/samples"
}

put_command_on_path() {
    [[ -n ${SEALWRIGHT_BIN:-} ]] || cargo build --locked -p sealwright-cli
    local folder=${SEALWRIGHT_BIN:-$target/debug}
    [[ -x $folder/sealwright ]] || die "$folder/sealwright is missing"
    PATH=$(realpath "$folder"):$PATH
}

# Prints the released commit, which the clone must hold.
released_commit() {
    local commit
    commit=$(< "$release/commit")
    git cat-file -e "$commit^{commit}" 2> /dev/null ||
        die "this guard needs the released commit $commit: use a full clone, or 'git fetch --unshallow'"
    echo "$commit"
}

# Unpacks the released sources, and prints their folder.
released_sources() {
    local commit folder=$target/compat/${release##*/}/released
    commit=$(released_commit) || exit
    rm -rf "$folder"
    mkdir -p "$folder"
    git archive "$commit" | tar -x -C "$folder" || exit
    # Cargo would take these crates for today's while the versions are equal, and mix up their builds.
    sed -i 's/^\(version = "[^"]*\)"$/\1+released"/' "$folder/Cargo.toml"
    echo "$folder"
}
