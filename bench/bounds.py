#!/usr/bin/env python3
"""Checks the bounds that cairn keeps against plain POSIX calls, on a disk and on tmpfs.

Two ranks save four 256^3 float64 fields with a halo of 1, and load them from a cold cache. Each may
take 1.25 times as long as POSIX in the same run, and no more memory than the 64 MiB pool.
The exit status is 1 if a bound is broken.
"""

import argparse

from harness import report, script
from harness.rounds import Contestant, Result, fastest, mpirun, posix_ratio, run_rounds
from harness.tools import Tools

RANKS = 2
TIME_BOUND = 1.25
POOL_MIB = 64


def targets_of(place: str, results: list[Result]) -> list[report.Target]:
    targets = []
    for operation in ("save", "load"):
        cairn = fastest(results, "cairn", operation)
        name = f"{place}: {operation}"
        targets.append(
            report.at_most(f"{name} time / POSIX", posix_ratio(results, cairn), TIME_BOUND)
        )
        # A system that does not tell the peak gives NaN, which meets no bound.
        extra = float("nan") if cairn.extra_memory_bytes is None else cairn.extra_memory_bytes
        targets.append(report.at_most(f"{name} extra MiB", extra / 2**20, POOL_MIB))
    return targets


def main(arguments: argparse.Namespace, _tools: Tools) -> int:
    results = {}
    for directory in (arguments.disk, arguments.tmpfs):
        place = f"{directory} ({report.file_system(directory)})"
        command = [*mpirun(RANKS), arguments.bench, "--json", "--directory", directory]
        command += ["--operations", "save,load", "--repeats", str(arguments.rounds)]
        results[place] = run_rounds(place, [Contestant("", command)], 1, arguments.timeout)

    report.print_table(
        ["directory", "operation", "engine", "median seconds (min-max)"],
        [
            [place, one.operation, one.engine, report.spread(one)]
            for place, group in results.items()
            for one in group
        ],
    )
    targets = [target for place, group in results.items() for target in targets_of(place, group)]
    report.print_targets(targets)
    report.write_json(arguments.output / "bounds.json", results, targets, benchmark="bounds")
    return 0 if all(target.met for target in targets) else 1


if __name__ == "__main__":
    parser = script.new_parser(__doc__, rounds=9)
    parser.add_argument("--disk", type=script.directory, default="/var/tmp", help="(%(default)s)")
    parser.add_argument("--tmpfs", type=script.directory, default="/dev/shm", help="(%(default)s)")
    script.run_script(parser, main)
