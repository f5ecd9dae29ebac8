#!/usr/bin/env bash
# The Fortran example. Usage: wave_test.sh CAIRN WAVE
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
cairn=$1 wave=$2

# fields CHECKPOINT
fields() {
    "$cairn" cat --raw "$1" fields/height
    "$cairn" cat --raw "$1" fields/velocity
}

test_a_run_that_stops_and_resumes_on_other_ranks_ends_with_the_same_bits() {
    exits 0 on 1 "$wave" straight 37 120 60
    holds out "started at step 0 " "finished at step 120 "

    exits 0 on 4 "$wave" broken 37 50 20
    CAIRN_OPTIONS=walltime=1h,margin=1h exits 75 on 3 "$wave" broken 37 120 20
    holds out "resumed from step 50 on 3 ranks" "stopped at step 51 "
    CAIRN_OPTIONS=async=true exits 0 on 6 "$wave" broken 37 120 20
    holds out "resumed from step 51 on 6 ranks" "finished at step 120 "

    fields straight/step-120 >wanted
    fields broken/step-120 >found
    fields straight/step-60 >earlier
    cmp wanted found || fail "the runs differ"
    ! cmp -s wanted earlier || fail "the wave does not move"
}

test_a_series_of_another_size_stops_it() {
    exits 0 on 1 "$wave" run 8 2
    exits 1 on 2 "$wave" run 9 4
    holds err CAIRN_ERR_MISMATCH "float64[8,8]"
}

test_wrong_usage_is_refused() {
    exits 1 on 1 "$wave" run many
    holds err usage
}

run_tests
