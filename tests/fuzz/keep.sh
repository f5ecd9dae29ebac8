#!/usr/bin/env bash
# Makes tests/data/fuzz/corpus.tar.xz anew from what run.sh has found: for each target, few and
# small inputs that between them reach all the edges that it has reached.
set -euo pipefail
# shellcheck source=tests/fuzz/fuzzer.sh
source "$(dirname "$0")/fuzzer.sh"

prepare_fuzzer
require xz-utils
rm -rf "$work/minimal"
for inputs in "$work"/inputs/*; do
    target=$(basename "$inputs")
    mkdir -p "$work/minimal/$target"
    fuzzer "$target" -set_cover_merge=1 -use_counters=0 "$work/minimal/$target" "$inputs" \
        >"$work/$target-merge.log" 2>&1
done
(cd "$work/minimal" && tar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner -c -- *) |
    xz -9e >"$kept/corpus.tar.xz"
wc -c "$kept/corpus.tar.xz"
