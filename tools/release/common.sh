# shellcheck shell=bash
# What tools/dist and its steps share. Each runs in the repository's root.
set -euo pipefail

# Compilers, interpreters and build products, which the next run uses again.
cache=$(realpath -m target/dist-build)
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

die() { echo "dist: $*" >&2; exit 1; }

# file_of PART: the name under which it is published.
file_of() {
    case $1 in
        linux-*) echo "sealwright-$version-$1.tar.gz" ;;
        windows-*) echo "sealwright-$version-$1.zip" ;;
        wheel-*) echo "sealwright-$version-cp311-abi3-manylinux2014_${1#*-}.manylinux_2_17_${1#*-}.whl" ;;
        npm) echo "sealwright-$version.tgz" ;;
    esac
}

# from_conda NAME ARGUMENT…: has micromamba install packages in $cache/NAME, unless it has done just that before.
from_conda() {
    local prefix=$cache/$1
    [[ -e $prefix/complete && $(< "$prefix/complete") == "$*" ]] && return
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${@:2}"
    echo "$*" > "$prefix/complete"
}
