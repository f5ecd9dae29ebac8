#!/usr/bin/env python3
"""Checks that `cairn convert` keeps to its pool, from each format to the next.

512 MiB of a smooth field go round the formats with buffer=32MiB. The exit status is 1 if the
whole command's peak resident size is past that. Linux counts this script's own size as a floor.
"""

import argparse
import json
import math
import os
import struct
import tempfile
import time
from pathlib import Path

from harness import report, script
from harness.process import BenchError
from harness.tools import Tools

POOL_MIB = 32
EDGE = 8192
STEPS = (
    "format=native,compression=zstd",
    "format=dcp,compression=zstd",
    "format=stream",
    "format=dcp",
    "format=safetensors",
)


def write_field(path: Path, rows: int, columns: int) -> None:
    size = 8 * rows * columns
    tensor = {"dtype": "F64", "shape": [rows, columns], "data_offsets": [0, size]}
    header = json.dumps({"u": tensor}).encode()
    wave = struct.pack(f"<{rows + columns}d", *(math.sin(i / 99) for i in range(rows + columns)))
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        for row in range(rows):
            file.write(wave[8 * row : 8 * (row + columns)])


def measure(*command: str | Path) -> tuple[float, float]:
    """Returns its seconds, and its peak in MiB."""
    begun = time.monotonic()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    if status:
        raise BenchError(f"{' '.join(map(str, command))} failed")
    return time.monotonic() - begun, usage.ru_maxrss / 1024


def go_round(cairn: Path, directory: Path) -> list[tuple[float, float]]:
    with tempfile.TemporaryDirectory(dir=directory) as scratch:
        paths = [Path(scratch, str(number)) for number in range(len(STEPS) + 1)]
        write_field(paths[0], EDGE, EDGE)
        figures = [
            measure(cairn, "convert", "-o", f"{options},buffer={POOL_MIB}MiB", source, copy)
            for options, source, copy in zip(STEPS, paths, paths[1:])
        ]
        measure(cairn, "diff", paths[0], paths[-1])
        return figures


def main(arguments: argparse.Namespace, _tools: Tools) -> int:
    cairn = arguments.bench.with_name("cairn")
    figures = go_round(cairn, arguments.directory)
    targets = [
        report.at_most(f"to {options}, in {seconds:.2f} s: peak MiB", peak, POOL_MIB)
        for options, (seconds, peak) in zip(STEPS, figures)
    ]
    report.print_targets(targets)
    return report.exit_status(targets)


if __name__ == "__main__":
    parser = script.new_parser(__doc__, rounds=1)
    parser.add_argument(
        "--directory", type=script.directory, default="/dev/shm", help="(%(default)s)"
    )
    script.run_script(parser, main)
