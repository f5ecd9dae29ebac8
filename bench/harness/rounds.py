"""Launches contestants in interleaved rounds, and pools what they measure."""

import json
import os
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .process import Command, progress, run

OPERATIONS = ("save", "load", "resplit")

# Lets Open MPI 4 and 5 run as root and with more ranks than cores, on shared memory alone.
LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^tcp,openib,uct,ofi",
    "OMPI_MCA_osc": "^ucx",
}


@dataclass(frozen=True)
class Contestant:
    """A command that prints cairn-bench's JSON, and a label for its settings."""

    settings: str
    command: Command
    environment: Mapping[str, str] = field(default_factory=lambda: LOCAL_MPI)


@dataclass
class Result:
    """One engine's operation with one choice of settings, over all rounds."""

    engine: str
    version: str
    settings: str
    operation: str
    bytes: int
    stored_bytes: int
    seconds: list[float] = field(default_factory=list)
    phase_seconds: dict[str, list[float]] = field(default_factory=dict)
    extra_memory_bytes: int | None = None
    read_ratio: float | None = None
    threads: int | None = None

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def compression_ratio(self) -> float:
        return self.bytes / self.stored_bytes

    def add(self, row: Mapping[str, Any]) -> None:
        self.seconds += row["seconds"]
        for phase, seconds in row.get("phase_seconds", {}).items():
            self.phase_seconds.setdefault(phase, []).append(seconds)
        for name in ("extra_memory_bytes", "read_ratio", "threads"):
            if row.get(name) is not None:
                setattr(self, name, max(row[name], getattr(self, name) or 0))


def mpirun(ranks: int, *flags: str, program: Path | str = "mpirun") -> Command:
    return [program, "-n", str(ranks), *flags]


def cores() -> int:
    return len(os.sched_getaffinity(0))


def run_rounds(
    title: str, contestants: Sequence[Contestant], rounds: int, timeout: float
) -> list[Result]:
    """Runs every contestant once a round, starting each round one place further on."""
    results: dict[tuple[str, str, str], Result] = {}
    for number in range(rounds):
        progress(f"{title}: round {number + 1} of {rounds}" if rounds > 1 else title)
        for turn in range(len(contestants)):
            contestant = contestants[(number + turn) % len(contestants)]
            report = json.loads(run(contestant.command, contestant.environment, timeout))
            for row in report["results"]:
                fresh = Result(
                    row["engine"],
                    row["version"],
                    contestant.settings,
                    row["operation"],
                    report["bytes"],
                    row["stored_bytes"],
                )
                results.setdefault((fresh.engine, fresh.settings, fresh.operation), fresh).add(row)
    return list(results.values())


def select(results: Iterable[Result], engine: str, operation: str) -> list[Result]:
    return [one for one in results if (one.engine, one.operation) == (engine, operation)]


def fastest(results: Iterable[Result], engine: str, operation: str) -> Result:
    """The engine's result with the settings that suit this operation best."""
    return min(select(results, engine, operation), key=lambda one: one.median)


def posix_ratio(results: Sequence[Result], result: Result) -> float:
    """POSIX cannot change the split, so a resplit load is compared with its plain load."""
    operation = "load" if result.operation == "resplit" else result.operation
    return result.median / fastest(results, "posix", operation).median
