"""Writes the programs that the tests of the export schema read.

generate.py                    exports branches.json with the PyTorch at hand (2.14)
generate.py ARCHIVE OUTPUT     takes the program out of a .pt2 file, as for model-*.json
"""

import io
import json
import sys
import zipfile
from pathlib import Path


def without_traces(value):
    """Stack traces name the files of the machine that exported the program."""
    if isinstance(value, dict):
        dropped = ("stack_trace", "from_node")
        return {key: without_traces(item) for key, item in value.items() if key not in dropped}
    return [without_traces(item) for item in value] if isinstance(value, list) else value


def extract(archive, output):
    with zipfile.ZipFile(archive) as members:
        endings = ("models/model.json", "serialized_exported_program.json")
        (name,) = (name for name in members.namelist() if name.endswith(endings))
        program = without_traces(json.loads(members.read(name)))
    Path(output).write_text(json.dumps(program, separators=(",", ":")) + "\n")


def export_branches():
    import torch

    class Branches(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.scale = torch.nn.Parameter(torch.ones(3))
            self.register_buffer("calls", torch.zeros((), dtype=torch.int64))

        def forward(self, x, doubled, *, mode):
            self.calls.add_(1)
            y = torch.cond(x.sum() > 0, lambda x: x.sin(), lambda x: x.cos(), (x,))
            y = torch.cat([y, x]) + doubled
            y = y.clamp(float("-inf"), 2.5).masked_fill(y < 0, float("nan"))
            y = torch.nn.functional.gelu(y * self.scale, approximate=mode)
            ones = torch.ones(x.shape[0] + 1, 3, dtype=torch.float16, device="cpu")
            return y.permute(1, 0), ones

    rows = torch.export.Dim("rows", min=2, max=64)
    program = torch.export.export(
        Branches(),
        (torch.ones(4, 3), torch.ones(8, 3)),
        {"mode": "tanh"},
        dynamic_shapes={"x": {0: rows}, "doubled": {0: 2 * rows}, "mode": None},
    )
    archive = io.BytesIO()
    torch.export.save(program.run_decompositions({}), archive)
    return archive


if __name__ == "__main__":
    if len(sys.argv) == 3:
        extract(sys.argv[1], sys.argv[2])
    else:
        extract(export_branches(), Path(__file__).with_name("branches.json"))
