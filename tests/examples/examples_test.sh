#!/usr/bin/env bash
# The examples that need only the library. Usage: examples_test.sh DIRECTORY_OF_PROGRAMS
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
bin=$1

test_minimal_carries_on_with_another_number_of_ranks() {
    prints "saved step 1" on 2 "$bin/minimal"
    prints "saved step 2" on 3 "$bin/minimal"
    prints "1996.0 1998.0" "$bin/cairn" cat --slice -2: checkpoint u
}

# Enough steps follow the second checkpoint for the kill to land among them.
test_the_heat_solver_survives_sigkill_bit_for_bit() {
    (
        export_for_mpi
        exits 0 "$root/examples/crash_and_resume.sh" "$bin" work 24 6000 150
    )
    holds out "SIGKILL to all 4 ranks" "identical, bit for bit" "from 3 ranks"
}

run_tests
