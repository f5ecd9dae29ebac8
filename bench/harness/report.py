"""Tables, targets, JSON and plots."""

import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from .process import progress, run
from .rounds import Result, cores
from .tools import BENCH, Tools


@dataclass(frozen=True)
class Target:
    """A measured figure and the bound that it should keep."""

    name: str
    value: float
    bound: float
    at_most: bool

    @property
    def met(self) -> bool:
        return self.value <= self.bound if self.at_most else self.value >= self.bound


def at_most(name: str, value: float, bound: float) -> Target:
    return Target(name, value, bound, at_most=True)


def at_least(name: str, value: float, bound: float) -> Target:
    return Target(name, value, bound, at_most=False)


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown that also lines up in a terminal."""
    widths = [max(len(cell) for cell in column) for column in zip(heading, *rows)]
    for row in (heading, ["-" * width for width in widths], *rows):
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths)), "|")
    print(flush=True)


def print_targets(targets: Sequence[Target]) -> None:
    rows = [
        [
            target.name,
            f"{target.value:.3f}",
            f"{'at most' if target.at_most else 'at least'} {target.bound:g}",
            "met" if target.met else "MISSED",
        ]
        for target in targets
    ]
    print_table(["target", "measured", "bound", ""], rows)


def exit_status(targets: Sequence[Target]) -> int:
    return 0 if all(target.met for target in targets) else 1


def spread(result: Result) -> str:
    return f"{result.median:.3f} ({min(result.seconds):.3f}-{max(result.seconds):.3f})"


def file_system(directory: Path) -> str:
    """The type of the file system that holds a directory, such as "tmpfs" or "ext4"."""
    listing = run(["findmnt", "--noheadings", "--output", "FSTYPE", "--target", directory])
    return listing.decode().split()[-1]


def write_json(
    path: Path,
    results: Mapping[str, Sequence[Result]],
    targets: Sequence[Target] = (),
    **facts: object,
) -> None:
    document = {
        "system": platform.platform(),
        "cores": cores(),
        **facts,
        "results": {
            name: [{**asdict(one), "median_seconds": one.median} for one in group]
            for name, group in results.items()
        },
        "targets": [{**asdict(target), "met": target.met} for target in targets],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=1) + "\n")
    progress(f"Wrote {path}")


def plot(tools: Tools, results: Path) -> None:
    """Draws a JSON file as a picture beside it."""
    picture = results.with_suffix(".png")
    run([tools.python_with("matplotlib"), BENCH / "plot.py", results, picture])
    progress(f"Wrote {picture}")
