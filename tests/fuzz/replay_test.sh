#!/usr/bin/env bash
# replay_test.sh FUZZ_REPLAY CMAKE: no input that the fuzzers have kept breaks a target.
set -euo pipefail
kept=$(cd "$(dirname "$0")/../data/fuzz" && pwd)
corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT

(cd "$corpus" && "$2" -E tar xf "$kept/corpus.tar.xz")
"$1" "$corpus" "$kept/faults"
