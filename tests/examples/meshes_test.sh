#!/usr/bin/env bash
# The finite-element and AMR examples. Usage: meshes_test.sh DIRECTORY_OF_PROGRAMS
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/examples/figures.sh
source "$root/tests/examples/figures.sh"
bin=$1

# same_values CHECKPOINT CHECKPOINT KEY [OPTION...]
same_values() {
    "$bin/cairn" cat --raw "${@:4}" "$1" "$3" >first
    "$bin/cairn" cat --raw "${@:4}" "$2" "$3" >second
    [ -s first ] || fail "$3 is empty"
    cmp first second || fail "$3 differs between $1 and $2"
}

test_the_drum_sounds_its_note_and_resumes_bit_for_bit() {
    exits 0 on 1 "$bin/drum" whole 200
    between 0 "$(figure 100 error)" 0.003 # of an amplitude of 1
    between 0 "$(figure 200 error)" 0.003

    exits 0 on 4 "$bin/drum" parts 70
    stop_early 2 "$bin/drum" parts 200
    CAIRN_OPTIONS=async=true exits 0 on 3 "$bin/drum" parts 200
    holds out "resumed from step 71 on 3 ranks"
    same_values whole/step-200 parts/step-200 nodes/height
    same_values whole/step-200 parts/step-200 nodes/velocity
}

# Prints each box of the fine level as a slice.
boxes() {
    "$bin/cairn" ls --chunks "$1" | sed -n 's/.*offsets \[\(.*\),\(.*\)\]  sizes \[8,8\].*/\1 \2/p' |
        sort | while read -r i j; do echo "$i:$((i + 8)),$j:$((j + 8))"; done
}

test_the_boxes_follow_the_smoke_and_resume_bit_for_bit() {
    exits 0 on 1 "$bin/advection" whole 100
    between -1e-9 "$(figure 100 smoke) - $(figure 0 smoke)" 1e-9
    between -0.002 "$(figure 100 x) - (0.25 + 100 * 0.4 / 96)" 0.002
    between -0.002 "$(figure 100 y) - (0.25 + 100 * 0.2 / 96)" 0.002
    # The scheme's own diffusion leaves a peak of 0.49 on the fine level, and 0.28 on the coarse.
    between 0.45 "$(figure 100 peak)" 0.5
    between 10 "$(figure 100 boxes)" 30
    [ "$(boxes whole/step-50)" != "$(boxes whole/step-100)" ] || fail "the boxes have not moved"

    exits 0 on 3 "$bin/advection" parts 37
    stop_early 3 "$bin/advection" parts 100
    exits 0 on 2 "$bin/advection" parts 75
    CAIRN_OPTIONS=async=true exits 0 on 4 "$bin/advection" parts 100
    holds out "resumed from step 75 on 4 ranks"
    same_values whole/step-100 parts/step-100 'levels[0]'
    prints "$(boxes whole/step-100)" boxes parts/step-100
    for box in $(boxes whole/step-100); do
        same_values whole/step-100 parts/step-100 'levels[1]' --slice "$box"
    done
}

test_a_level_with_no_boxes_resumes() {
    CAIRN_OPTIONS=every_steps=5000 exits 0 on 1 "$bin/advection" run 2000
    exits 0 on 2 "$bin/advection" run 2001
    holds out "resumed from step 2000 on 2 ranks: boxes=0"
}

run_tests
