#!/usr/bin/env bash
# Takes distilgpt2 from safetensors to compressed native to DCP, and has PyTorch compare the two
# ends. It downloads 350 MB once, and is not part of CI.
set -euo pipefail
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

require_core python3
"$root/tests/pytorch/install.sh"
cmake -S "$root" -B "$root/build/release" >/dev/null
cmake --build "$root/build/release" --target cairn_command -j "$(nproc)" >/dev/null
cairn=$root/build/release/bin/cairn
model=$(
    cd "$root/bench"
    python3 -B - <<'PYTHON'
import os
from harness import datasets, process, tools

cached = tools.Tools(tools.default_cache())
python, repository = cached.python_with("huggingface_hub"), datasets.MODELS["distilgpt2"][0]
fetch = [python, "-c", datasets.DOWNLOAD, repository, cached.cache / "models"]
print(os.fsdecode(process.run(fetch).strip()))
PYTHON
)

cd "$scratch"
ln -s "$model" model.safetensors
on 3 "$cairn" convert -o compression=zstd model.safetensors native
on 2 "$cairn" convert -o format=dcp native dcp
on 2 "$cairn" diff model.safetensors dcp
du --bytes --dereference --summarize model.safetensors native dcp
"$pytorch_prefix/bin/python" -W ignore - <<'PYTHON'
import torch
from safetensors.torch import load_file
from torch.distributed.checkpoint.format_utils import dcp_to_torch_save

dcp_to_torch_save("dcp", "whole.pt")
wanted = load_file("model.safetensors")
torch.testing.assert_close(torch.load("whole.pt"), wanted, rtol=0, atol=0)
print(f"PyTorch finds the same {len(wanted)} tensors")
PYTHON
