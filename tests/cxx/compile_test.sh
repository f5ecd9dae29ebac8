#!/usr/bin/env bash
# What the installed cairn.hpp must not compile. Usage: compile_test.sh CXX CMAKE BUILD_DIRECTORY
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
compiler=$1

"$2" --install "$3" --prefix "$scratch/prefix" >/dev/null
include=$(dirname "$(find "$scratch/prefix" -name cairn.h)")

compile() {
    "$compiler" -std=c++17 -fsyntax-only -Wall -Wextra -Werror -DCAIRN_NO_MPI -I"$include" \
        -x c++ - <<END
#include <cairn.hpp>
struct body { double mass; };
cairn::state state;
cairn::const_state frozen;
std::vector<body> bodies;
const std::vector<body> fixed;
double number;
const double constant = 1;
void use([[maybe_unused]] cairn::context &context, [[maybe_unused]] cairn::series &series) { $1; }
END
}

# refused CODE REASON...
refused() {
    exits 1 compile "$1"
    holds err "${@:2}"
}

test_the_sound_forms_compile() {
    exits 0 compile 'state.add("a", cairn::tensor(bodies, &body::mass));
        frozen.add("a", cairn::tensor(fixed, &body::mass));
        state.add_scalar("b", number);
        frozen.add_scalar("b", constant);
        frozen.add_bytes("c", &constant, 8);
        context.save(frozen, "path");
        context.load(state, "path");
        series.resume_with([](const cairn::checkpoint &) {})'
}

test_const_data_cannot_be_loaded_into() {
    refused 'state.add("a", cairn::tensor(fixed, &body::mass))' "cannot fill const data"
    refused 'state.add_scalar("b", constant)' "cannot fill const data"
    refused 'state.add_bytes("c", &constant, 8)' "cannot fill const data"
    refused 'context.load(frozen, "path")' conver basic_state
}

test_temporaries_cannot_be_borrowed() {
    refused 'frozen.add("a", cairn::tensor(std::vector<double>(3)))' "cannot be a temporary"
    refused 'state.add("a", cairn::tensor(&number, {1}).rows(std::vector<int64_t>{0}))' \
        "cannot be a temporary"
    refused 'frozen.add_scalar("b", number + 1)' "cannot be a temporary"
}

test_a_struct_has_no_dtype() {
    refused 'state.add("a", cairn::tensor(bodies))' "name a member"
}

test_a_restore_function_cannot_return_a_status_that_would_be_lost() {
    refused 'series.resume_with([](const cairn::checkpoint &) { return CAIRN_ERR_CORRUPT; })' \
        "throws to fail"
}

run_tests
