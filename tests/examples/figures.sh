# shellcheck shell=bash
# For the tests of examples that print "EVENT step N on R ranks: name=value ...".

# figure STEP NAME prints the value from the file out.
figure() {
    sed -n "s/.* step $1 on .* $2=\([^ ]*\).*/\1/p" out | grep . || fail "no $2 at step $1: $(cat out)"
}

# between LOW EXPRESSION HIGH, where the expression is Python's, so that a NaN or a gap fails.
between() {
    python3 -c "from math import log; assert $1 <= $2 <= $3" ||
        fail "$2 is not from $1 to $3: $(cat out)"
}

# stop_early RANKS PROGRAM DIRECTORY STEPS makes one step, and is then out of time.
stop_early() {
    CAIRN_OPTIONS=walltime=1h,margin=1h exits 75 on "$@"
}
