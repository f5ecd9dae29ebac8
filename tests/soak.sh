#!/usr/bin/env bash
# Kills the heat solver 100 times. Arguments go to soak.py, as in: tests/soak.sh --seed 7
set -euo pipefail
# shellcheck source=cmake/environment.sh
source "$(dirname "$0")/../cmake/environment.sh"

require_core python3 procps
build "$root/build/soak" -DBUILD_TESTING=OFF
python3 "$root/tests/soak.py" "$root/build/soak/bin" "$@"
