#!/usr/bin/env bash
# Installs the PyTorch that the tests run against, from conda-forge, unless it is there.
set -euo pipefail
# shellcheck source=cmake/environment.sh
source "$(dirname "$0")/../../cmake/environment.sh"

require pkg-config
require libdeflate-dev libjansson-dev # without them the tests would not be built
have_pytorch && exit
if ! have micromamba; then
    echo "Please install micromamba, which fetches $pytorch_packages" >&2
    exit 1
fi
echo "Installing $pytorch_packages in $pytorch_prefix"
read -ra packages <<<"$pytorch_packages"
micromamba create --yes --quiet --prefix "$pytorch_prefix" --override-channels \
    --channel conda-forge "${packages[@]}"
echo "$pytorch_packages" >"$pytorch_prefix/cairn-packages"
