"""Runs other programs, and turns their failures into one exception."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

Command = Sequence[str | Path]


class BenchError(Exception):
    """A failure that the user can act on, and that needs no traceback."""


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(
    command: Command, environment: Mapping[str, str] | None = None, timeout: float | None = None
) -> bytes:
    """Returns the command's standard output. The rest is shown only if it fails."""
    words = [str(word) for word in command]
    try:
        child = subprocess.Popen(
            words,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    except OSError as error:
        raise BenchError(f"cannot start {words[0]}: {error.strerror}") from error
    with child:
        try:
            output, errors = child.communicate(timeout=timeout)
        except subprocess.TimeoutExpired as error:
            # Unlike SIGKILL, this lets a launcher take its ranks with it.
            child.terminate()
            raise BenchError(f"{shlex.join(words)} ran past {timeout:g} seconds") from error
    if child.returncode != 0:
        details = (output + errors).decode(errors="replace").strip()
        raise BenchError(f"{shlex.join(words)} failed with status {child.returncode}:\n{details}")
    return output
