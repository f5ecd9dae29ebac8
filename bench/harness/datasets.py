"""The data of the compression race, as flags for cairn-bench. Real data is made once and cached."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from .process import Command, progress, run
from .tools import BENCH, Tools

SYNTHETIC = ("smooth-f64", "smooth-f32", "weights-bf16", "weights-f32", "noise")

# A model's repository, and its type as safetensors and cairn-bench name it, with its size.
MODELS = {
    "distilgpt2": ("distilbert/distilgpt2", "F32", "float32", 4),
    "smollm2": ("HuggingFaceTB/SmolLM2-135M-Instruct", "BF16", "bfloat16", 2),
}

NAMES = (*SYNTHETIC, "gray-scott", *MODELS)

DOWNLOAD = """
import sys
from huggingface_hub import hf_hub_download
print(hf_hub_download(sys.argv[1], "model.safetensors", cache_dir=sys.argv[2]))
"""


def store(path: Path, pieces: Iterable[bytes]) -> None:
    """An interrupted run leaves nothing under the final name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".unfinished")
    with unfinished.open("wb") as file:
        file.writelines(pieces)
    unfinished.rename(path)


def matrices(safetensors: Path, dtype: str) -> Iterator[bytes]:
    """Only matrices are taken, which leaves out constants such as attention masks."""
    with safetensors.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
        for tensor in header.values():
            if tensor.get("dtype") == dtype and len(tensor["shape"]) == 2:
                begin, end = tensor["data_offsets"]
                file.seek(data_start + begin)
                yield file.read(end - begin)


def model_flags(tools: Tools, name: str, path: Path) -> Command:
    repository, stored_type, dtype, size = MODELS[name]
    if not path.exists():
        progress(f"Fetching {repository}")
        python = tools.python_with("huggingface_hub")
        fetched = run([python, "-c", DOWNLOAD, repository, tools.cache / "models"])
        store(path, matrices(Path(os.fsdecode(fetched.strip())), stored_type))
    return ["--dtype", dtype, "--shape", str(path.stat().st_size // size)]


def solver_flags(tools: Tools, path: Path) -> Command:
    if not path.exists():
        progress("Running the Gray-Scott solver")
        solver = tools.cache / "gray-scott"
        tools.cache.mkdir(parents=True, exist_ok=True)
        run([os.environ.get("CC", "cc"), "-std=c11", "-O3", "-o", solver, BENCH / "gray_scott.c"])
        store(path, [run([solver])])
    edge = round((path.stat().st_size / 2 / 8) ** (1 / 3))
    return ["--dtype", "float64", "--tensors", "2", "--shape", f"{edge},{edge},{edge}"]


def workload_flags(tools: Tools, name: str) -> Command:
    if name in SYNTHETIC:
        return ["--workload", name]
    path = tools.cache / "data" / f"{name}.raw"
    layout = model_flags(tools, name, path) if name in MODELS else solver_flags(tools, path)
    return ["--workload", "file", "--input", path, *layout]
