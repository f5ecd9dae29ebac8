"""The flags that every script takes, and the way each ends."""

import argparse
import sys
from collections.abc import Callable, Collection
from pathlib import Path

from .process import BenchError
from .tools import Tools, default_cache


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a positive number')
    return int(text)


def directory(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f'"{text}" is not a directory')
    return Path(text).resolve()


def add_choices(parser: argparse.ArgumentParser, flag: str, choices: Collection[str]) -> None:
    """Adds a flag that takes some of the choices, and gives them all by default."""
    parser.add_argument(
        flag,
        nargs="+",
        choices=list(choices),
        default=list(choices),
        metavar="NAME",
        help=f"some of {', '.join(choices)} (all)",
    )


def new_parser(description: str | None, rounds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--bench", type=Path, help="a cairn-bench to use in place of building one")
    add("--rounds", type=count, default=rounds, help="timed rounds (%(default)s)")
    add("--timeout", type=count, default=900, help="seconds for each launch (%(default)s)")
    add("--cache", type=Path, default=default_cache(), help="for builds and peers (%(default)s)")
    add("--output", type=Path, help="a directory for JSON and plots (CACHE/results)")
    return parser


def run_script(
    parser: argparse.ArgumentParser, main: Callable[[argparse.Namespace, Tools], int]
) -> None:
    """Parses the flags, builds cairn-bench if none was given, and exits with main's status."""
    arguments = parser.parse_args()
    tools = Tools(arguments.cache.resolve())
    arguments.output = arguments.output or tools.cache / "results"
    try:
        arguments.bench = arguments.bench or tools.cairn_bench()
        sys.exit(main(arguments, tools))
    except (BenchError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")
