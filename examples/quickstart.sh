#!/usr/bin/env bash
# Installs what is missing, builds cairn, and shows a simulation surviving SIGKILL.
set -euo pipefail
# shellcheck source=cmake/environment.sh
source "$(dirname "$0")/../cmake/environment.sh"

require_core procps
echo "== Building in $root/build"
build "$root/build" -DBUILD_TESTING=OFF
"$root/examples/crash_and_resume.sh" "$root/build/bin" "$root/build/quickstart"
