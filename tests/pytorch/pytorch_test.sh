#!/usr/bin/env bash
# pytorch_test.sh BIN PEER runs test_*.py in one interpreter, since PyTorch is slow to import.
set -euo pipefail
# shellcheck source=cmake/environment.sh
source "$(dirname "$0")/../../cmake/environment.sh"
unset CAIRN_OPTIONS

if ! have_pytorch; then
    explain_pytorch
    exit 77
fi
TEST_BIN=$(realpath "$1") TEST_PEER=$(realpath "$2") exec "$pytorch_prefix/bin/python" -B \
    -m unittest discover --verbose --start-directory "$root/tests/pytorch" -k "${TEST_FILTER:-test}"
