#!/usr/bin/env bash
# The particle-in-cell example. Usage: particles_test.sh DIRECTORY_OF_PROGRAMS
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/examples/figures.sh
source "$root/tests/examples/figures.sh"
bin=$1

# Prints the bits of each particle on a line, in the order in which they are stored.
particles() {
    local member
    for member in id x v; do
        "$bin/cairn" cat --raw "$1" "electrons/$member" | od -An -v -tx8 -w8 >"$member"
    done
    paste id x v
}

test_the_beams_are_unstable_and_resume_bit_for_bit() {
    exits 0 on 3 "$bin/two_stream" whole 400
    # The field's energy grows at twice the rate of 1 / sqrt(8), here over a time of 10.
    between 0.33 "log($(figure 200 field) / $(figure 100 field)) / 20" 0.37
    between 0.99 "$(figure 400 energy) / $(figure 0 energy)" 1.01
    between 1 "$(figure 100 empty)" 1
    between 0 "$(figure 400 empty)" 0
    particles whole/step-400 >wanted
    prints 8192 grep -c . <(sort -u id)

    exits 0 on 5 "$bin/two_stream" parts 120
    between 3 "$(figure 120 empty)" 3
    stop_early 2 "$bin/two_stream" parts 400
    exits 0 on 1 "$bin/two_stream" parts 310
    CAIRN_OPTIONS=async=true exits 0 on 4 "$bin/two_stream" parts 400
    holds out "resumed from step 310 on 4 ranks"
    cmp <(particles parts/step-400 | sort) <(sort wanted) || fail "the particles differ"

    exits 0 on 3 "$bin/two_stream" same 330
    exits 0 on 3 "$bin/two_stream" same 400
    holds out "resumed from step 330 on 3 ranks"
    particles same/step-400 | cmp - wanted || fail "on the same ranks, their order differs"
}

test_a_checkpoint_of_another_program_is_reported_once() {
    exits 0 on 1 "$bin/drum" run 1
    exits 1 on 2 "$bin/two_stream" run 5
    prints 1 grep -c 'two_stream: resuming from run/step-1.*electrons/id' <<<"$(cat err)"
}

run_tests
