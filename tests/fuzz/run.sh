#!/usr/bin/env bash
# Fuzzes the parsers, one after another, under ASan and UBSan.
#
#     tests/fuzz/run.sh [SECONDS [TARGET...]]    300 seconds for each target, by default
#
# A run goes on from the inputs of the last. One that finds a fault is left in build/fuzz/faults;
# once that is fixed, it belongs in tests/data/fuzz/faults/TARGET.
set -euo pipefail
# shellcheck source=tests/fuzz/fuzzer.sh
source "$(dirname "$0")/fuzzer.sh"

seconds=${1:-300}
targets=("${@:2}")
if [[ ! $seconds =~ ^[1-9][0-9]*$ ]]; then
    echo "Usage: $0 [SECONDS [TARGET...]]" >&2
    exit 2
fi
prepare_fuzzer
[ ${#targets[@]} -gt 0 ] || mapfile -t targets < <(ls "$work/inputs")

failed=0
printf '%-12s %8s %10s %7s %9s\n' target seconds runs edges features
for target in "${targets[@]}"; do
    log=$work/$target.log
    SECONDS=0
    if fuzzer "$target" -max_total_time="$seconds" -len_control=100 "$work/inputs/$target" \
        >"$log" 2>&1; then
        awk -v target="$target" -v seconds="$SECONDS" '$2 == "DONE" {
            printf "%-12s %8d %10d %7d %9d\n", target, seconds, substr($1, 2), $4, $6 }' "$log"
    else
        failed=1
        echo "$target failed after $SECONDS seconds: see $log"
        grep -aE 'expected |^SUMMARY|^Set FUZZ_TARGET|Test unit written' "$log" || true
    fi
done
exit "$failed"
