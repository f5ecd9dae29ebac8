# shellcheck shell=bash
# What run.sh and keep.sh share: building the fuzzer, and starting it. Source it.
# shellcheck source=cmake/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../cmake/environment.sh"

work=$root/build/fuzz
kept=$root/tests/data/fuzz

# Leaves in $work/inputs/TARGET what earlier runs found, the seeds, and what the tests replay.
prepare_fuzzer() {
    require_core libcmocka-dev libdeflate-dev libjansson-dev python3 g++ clang-14 \
        libclang-rt-14-dev llvm-14
    mkdir -p "$work/inputs" "$work/faults"
    if ! {
        cmake -S "$root" -B "$work" -DCMAKE_C_COMPILER=clang-14 -DCMAKE_BUILD_TYPE=Fuzz \
            -DCMAKE_C_FLAGS_FUZZ=-O1 -DCAIRN_SANITIZE=fuzzer-no-link,address,undefined \
            -DCAIRN_WITH_FORTRAN=OFF &&
            cmake --build "$work" --target fuzz_engine -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
    } >"$work/build.log" 2>&1; then
        cat "$work/build.log" >&2
        return 1
    fi
    PYTHONPATH=$root/tests python3 -B "$root/tests/fuzz/seeds.py" "$work/inputs"
    (cd "$work/inputs" && cmake -E tar xf "$kept/corpus.tar.xz")
    cp -R "$kept"/faults/* "$work/inputs"
}

# fuzzer TARGET [LIBFUZZER ARGUMENT...]
# No input is past 32 KiB, so one that takes 256 MiB at once, or 10 seconds, is a fault.
fuzzer() {
    FUZZ_TARGET=$1 UBSAN_OPTIONS=print_stacktrace=1 "$work/tests/fuzz/fuzz_engine" \
        -max_len=32768 -malloc_limit_mb=256 -rss_limit_mb=2048 -timeout=10 \
        -artifact_prefix="$work/faults/$1-" "${@:2}"
}
