#!/usr/bin/env bash
# The encryption example. Usage: encrypt_test.sh DIRECTORY_OF_PROGRAMS
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
bin=$1

if [ ! -x "$bin/encrypt" ]; then
    echo "Skipped: libsodium was not found, so the example was not built."
    exit 77
fi
checkpoint=$scratch/checkpoint
on 3 "$bin/encrypt" "$checkpoint" >"$scratch/log"

test_only_the_right_key_loads() {
    holds "$scratch/log" "load with the key: done" "CAIRN_ERR_CORRUPT" \
        "needs the extension secretstream@example/1"
}

test_the_files_hold_no_plain_text() {
    grep -rq squares "$checkpoint" || fail "the search finds not even a key"
    if grep -r treasure "$checkpoint"; then fail "the secret is in the files"; fi
}

test_the_command_lists_and_verifies_but_cannot_read() {
    exits 0 "$bin/cairn" ls "$checkpoint"
    holds out "int64[100000]" "secretstream@example/1"
    exits 0 "$bin/cairn" verify "$checkpoint"
    holds out "not decoded"
    exits 1 "$bin/cairn" cat "$checkpoint" secret
    holds err "secretstream@example/1"
}

run_tests
