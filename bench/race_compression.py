#!/usr/bin/env python3
"""Races cairn's compression=zstd against Blosc2, in interleaved rounds.

Both do the same job on the same values: one rank, bound to one core, compresses its memory into a
file and loads it back. cairn also computes and checks its checksums. Each target is measured
against whichever of Blosc2's settings is best at that one figure. Last, both run on two cores.
The exit status is 1 if a target is missed.
"""

import argparse
import statistics
from collections.abc import Iterator
from pathlib import Path

from harness import datasets, report, script
from harness.process import Command
from harness.rounds import Contestant, Result, cores, fastest, mpirun, run_rounds, select
from harness.tools import Tools

# Blocks of 64 KiB and of 4 MiB were slower, for much the same ratio, and so were chunks larger than
# their block, which leave the cache before they are written. Compressing each byte plane by itself
# gives the better ratio; whole blocks sometimes decompress faster.
BLOSC2_SETTINGS = (
    "bytedelta=0,block=256,chunk=256,split=0",
    "bytedelta=0,block=256,chunk=256",
    "bytedelta=0,block=1024,chunk=1024",
    "bytedelta=1,block=256,chunk=256",
    "bytedelta=1,block=1024,chunk=1024",
)
# Blosc2's threads share out the blocks of a chunk.
BLOSC2_THREADED = "bytedelta=1,block=1024,chunk=8192"

# How many times Blosc2's ratio and its speed of compression cairn should reach.
GAINS = {
    "smooth-f64": (1.15, 1),
    "smooth-f32": (1.15, 1),
    "weights-bf16": (1, 2.5),
    "weights-f32": (1, 2.5),
}
NOISE_GROWTH_PERCENT = 0.1
TWO_CORE_SPEEDUP = 1.7
THREADS_DATA = "smooth-f64"


class Race:
    def __init__(self, arguments: argparse.Namespace, tools: Tools) -> None:
        self.arguments = arguments
        self.tools = tools
        self.programs: dict[str, Path] = {
            "cairn": arguments.bench,
            "blosc2": tools.peer_bench("blosc2"),
        }

    def contestant(self, engine: str, options: str, threads: int, data: Command) -> Contestant:
        options += f",threads={threads}"
        binding = ["--map-by", f"slot:PE={threads}", "--bind-to", "core"]
        command = [*mpirun(1, *binding), self.programs[engine], "--json", *data]
        command += ["--engines", engine, "--options", options, "--operations", "save,load"]
        command += ["--directory", self.arguments.directory, "--repeats", "1"]
        return Contestant(options, command)

    def run(self, name: str) -> list[Result]:
        data = datasets.workload_flags(self.tools, THREADS_DATA if name == "threads" else name)
        if name == "threads":
            entries = [("cairn", "compression=zstd"), ("blosc2", BLOSC2_THREADED)]
            contestants = [self.contestant(*entry, n, data) for entry in entries for n in (1, 2)]
        else:
            contestants = [self.contestant("cairn", "compression=zstd", 1, data)]
            contestants += [self.contestant("blosc2", one, 1, data) for one in BLOSC2_SETTINGS]
        return run_rounds(name, contestants, self.arguments.rounds, self.arguments.timeout)


def speed(result: Result) -> str:
    median, least, most = (
        result.bytes / seconds / 1e6
        for seconds in (result.median, max(result.seconds), min(result.seconds))
    )
    return f"{median:.0f} ({least:.0f}-{most:.0f})"


def codec_speed(result: Result) -> str:
    seconds = result.phase_seconds.get("codec")
    return f"{result.bytes / statistics.median(seconds) / 1e6:.0f}" if seconds else "-"


def print_results(name: str, results: list[Result]) -> None:
    rows = [
        [
            f"{save.engine} {save.version}",
            save.settings,
            f"{save.compression_ratio:.4f}",
            speed(save),
            speed(load),
            f"{codec_speed(save)} / {codec_speed(load)}",
        ]
        for engine in ("cairn", "blosc2")
        for save, load in zip(select(results, engine, "save"), select(results, engine, "load"))
    ]
    title = f"{THREADS_DATA if name == 'threads' else name}, {results[0].bytes / 2**20:.0f} MiB"
    report.print_table([title, "settings", "ratio", "save MB/s", "load MB/s", "in memory"], rows)


def gains(results: list[Result]) -> list[float]:
    """cairn's ratio, speed of saving and speed of loading, each over Blosc2's best."""
    best_ratio = max(one.compression_ratio for one in select(results, "blosc2", "save"))
    speedups = [
        fastest(results, "blosc2", operation).median / fastest(results, "cairn", operation).median
        for operation in ("save", "load")
    ]
    return [fastest(results, "cairn", "save").compression_ratio / best_ratio, *speedups]


def targets_of(name: str, results: list[Result]) -> Iterator[report.Target]:
    saves = select(results, "cairn", "save")
    if name in GAINS:
        figures = ("ratio", "save speed", "load speed")
        for figure, gain, bound in zip(figures, gains(results), (*GAINS[name], 1)):
            yield report.at_least(f"{name}: {figure} / Blosc2", gain, bound)
    elif name == "noise":
        growth = 100 * (1 / saves[0].compression_ratio - 1)
        yield report.at_most("noise: growth in percent", growth, NOISE_GROWTH_PERCENT)
        yield report.at_least("noise: load speed / Blosc2", gains(results)[2], 1)
    elif name == "threads":
        speedup = saves[0].median / saves[1].median
        yield report.at_least("save speed on two cores / on one", speedup, TWO_CORE_SPEEDUP)


def main(arguments: argparse.Namespace, tools: Tools) -> int:
    race = Race(arguments, tools)
    names = [name for name in arguments.data if name != "threads" or cores() > 1]
    results = {name: race.run(name) for name in names}

    for name, group in results.items():
        print_results(name, group)
    report.print_table(
        ["cairn / Blosc2's best", "ratio", "save speed", "load speed"],
        [
            [name, *(f"{gain:.3f}" for gain in gains(group))]
            for name, group in results.items()
            if name != "threads"
        ],
    )
    targets = [target for name, group in results.items() for target in targets_of(name, group)]
    report.print_targets(targets)

    path = arguments.output / "compression.json"
    report.write_json(path, results, targets, benchmark="compression")
    report.plot(tools, path)
    return report.exit_status(targets)


if __name__ == "__main__":
    parser = script.new_parser(__doc__, rounds=5)
    parser.add_argument(
        "--directory", type=script.directory, default="/dev/shm", help="on tmpfs (%(default)s)"
    )
    script.add_choices(parser, "--data", (*datasets.NAMES, "threads"))
    script.run_script(parser, main)
