"""A reader written from docs/format.md gets the values of golden_keys.c from the golden files."""

import math
import shutil
import struct
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

import reader
from reader import ELEMENT_SIZES, Checkpoint, FormatError

GOLDEN = Path(__file__).parent.parent / "data" / "golden"
NAMES = "plain", "planes", "stream", "chain"

# Each fqn's kind, dtype, shape and pattern.
KEYS: dict[str, tuple[int, int, tuple[int, ...], str]] = {
    "fields.smooth": (1, 8, (60, 56), "smooth"),
    "fields.mixed": (1, 12, (600,), "mixed"),
    "fields.columns": (1, 6, (121, 70), "smooth"),
    "fields.rows": (1, 6, (121, 70), "smooth"),
    "fields.cells": (1, 7, (260,), "noise"),
    "fields.none": (1, 13, (0, 3), "noise"),
    "fields.point": (1, 13, (), "noise"),
    "fields.wave32": (1, 12, (32, 24), "wave"),
    "fields.wave64": (1, 13, (32, 16), "wave"),
    "mesh.appended": (1, 4, (9, 2), "noise"),
    "mesh.islands": (1, 4, (9, 2), "gaps"),
    "mesh.shared": (1, 4, (9, 2), "noise"),
    "weights": (1, 11, (2048,), "weights"),
    "step": (2, 5, (), "noise"),
    "groups.0.a/é": (2, 16, (), "noise"),
    "text.short": (3, 6, (5,), "letters"),
    "text.long": (3, 6, (1025,), "letters"),
    "text.empty": (3, 6, (0,), "letters"),
    "blob": (4, 6, (77,), "noise"),
    **{f"dtypes.{dtype}": (1, dtype, (5, 3), "noise") for dtype in range(1, 23)},
}

FEATURES = {
    "appended chunks",
    "blocks across a later axis",
    "blocks across the first axis",
    "column-major blocks",
    "constant plane",
    "empty chunk",
    "extrapolation of width 4",
    "extrapolation of width 8",
    "first difference",
    "folded plane",
    "overlapping chunks",
    "padding",
    "rank with no table",
    "raw plane",
    "replica",
    "second difference",
    "second page",
    "shared file",
    "sparse chunks",
    "sparse plane",
    "stream.zstd/1",
    "value in the manifest",
    "zstd plane",
}


def number_at(i: int, dtype: int, shape: tuple[int, ...], pattern: str) -> int:
    noise = (i + 1 + 1000 * dtype) * 0x9E3779B97F4A7C15 % 2**64
    noise = (noise ^ noise >> 32) * 0x9E3779B97F4A7C15 % 2**64
    noise ^= noise >> 32
    if pattern == "smooth":
        row, column = divmod(i, shape[1])
        return (row**3 + 7) * (column**3 + 11)
    if pattern == "wave":
        row, column = divmod(i, shape[1])
        value = ((2 * row - 31) ** 3 * (1 + column * 37 % 11) + column) / 7
        return int.from_bytes(struct.pack("<f" if dtype == 12 else "<d", value), "little")
    if pattern == "mixed":
        return 0x40001000 | noise & (0x81FF if noise >> 60 else 0xFF81FF)
    if pattern == "weights":
        return 0 if i == 1500 else 0x3800 | noise & 0x83FF
    if pattern == "letters":
        return ord("a") + i % 26
    if pattern == "gaps":
        return 0 if i % 6 < 2 else noise
    return noise & 1 if dtype == 1 else noise


def values_of(dtype: int, shape: tuple[int, ...], pattern: str) -> bytes:
    width = min(ELEMENT_SIZES[dtype], 8)
    count = math.prod(shape) * ELEMENT_SIZES[dtype] // width
    numbers = (number_at(i, dtype, shape, pattern) % 256**width for i in range(count))
    return b"".join(number.to_bytes(width, "little") for number in numbers)


def those_true(facts: dict[str, object]) -> Iterator[str]:
    return (feature for feature, holds in facts.items() if holds)


def features(checkpoint: Checkpoint) -> Iterator[str]:
    parts = checkpoint.parts.values()
    yield from those_true(
        {
            "rank with no table": len(parts) < checkpoint.ranks,
            "shared file": len({part.file for part in parts}) < len(parts),
            "padding": any(part.padding for part in parts),
            "stream.zstd/1": reader.STREAM in checkpoint.transforms,
        }
    )
    for entry in checkpoint.entries.values():
        _, flags, chunks = entry.chunk_list
        yield from those_true(
            {
                "appended chunks": flags & reader.APPENDED,
                "sparse chunks": flags & reader.SPARSE,
                "overlapping chunks": flags & reader.OVERLAPPING,
                "empty chunk": any(not chunk.box.volume for chunk in chunks),
                "replica": any(chunk.writer != chunk.lowest_rank for chunk in chunks),
                "second page": len(chunks) > reader.PAGE_RECORDS,
                "value in the manifest": entry.value,
            }
        )
    for (_, fqn, chunk), blocks in checkpoint.blocks.items():
        for block in blocks:
            yield from those_true(
                {
                    "blocks across the first axis": block.box.sizes[:1] != chunk.sizes[:1],
                    "blocks across a later axis": block.box.sizes[1:] != chunk.sizes[1:],
                    "column-major blocks": block.column_major,
                }
            )
            if reader.PLANES in checkpoint.transforms:
                size = block.box.volume * ELEMENT_SIZES[checkpoint.entries[fqn].dtype]
                planes = reader.Planes(checkpoint.undo_extensions(block.stored)[0], size)
                yield from (f"{mode} plane" for mode, _ in planes.planes)
                yield from those_true(
                    {
                        "first difference": planes.first.order,
                        "second difference": planes.second.order and not planes.extrapolates,
                        f"extrapolation of width {planes.width}": planes.extrapolates,
                    }
                )


class GoldenCheckpoints(unittest.TestCase):
    def test_each_key_has_the_values_of_its_formula(self) -> None:
        for name in NAMES:
            checkpoint = Checkpoint(GOLDEN / name)
            self.assertEqual(list(checkpoint.entries), list(KEYS))
            for fqn, (kind, dtype, shape, pattern) in KEYS.items():
                with self.subTest(name=name, fqn=fqn):
                    entry = checkpoint.entries[fqn]
                    self.assertEqual((entry.kind, entry.dtype), (kind, dtype))
                    self.assertEqual(entry.chunk_list.shape, shape)
                    self.assertEqual(checkpoint.read(fqn), values_of(dtype, shape, pattern))

    def test_together_they_use_every_feature(self) -> None:
        seen = {feature for name in NAMES for feature in features(Checkpoint(GOLDEN / name))}
        self.assertEqual(seen, FEATURES)

    def test_keys_that_are_cut_alike_share_a_list(self) -> None:
        entries = Checkpoint(GOLDEN / "plain").entries
        self.assertIs(entries["dtypes.1"].chunk_list, entries["dtypes.22"].chunk_list)

    def test_the_directory_counts_the_data_files(self) -> None:
        for name in NAMES:
            checkpoint = Checkpoint(GOLDEN / name)
            sizes = [path.stat().st_size for path in (GOLDEN / name).glob("data-*")]
            self.assertEqual(checkpoint.file_count, len(sizes))
            self.assertEqual(checkpoint.data_bytes, sum(sizes))

    def test_a_flipped_bit_is_refused(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            copy = Path(shutil.copytree(GOLDEN / "plain", Path(directory) / "plain"))
            victim = min(copy.glob("data-*"))
            data = bytearray(victim.read_bytes())
            data[100] ^= 1
            victim.write_bytes(data)
            self.assertRaises(FormatError, Checkpoint, copy)


if __name__ == "__main__":
    unittest.main()
