"""Checks what the command prints for programs: check_output.py CAIRN CHECKPOINT."""

import ast
import json
import struct
import subprocess
import sys
import unittest

CAIRN, CHECKPOINT = sys.argv[1:]


def run(*words):
    return subprocess.run([CAIRN, *words], check=True, stdout=subprocess.PIPE).stdout


class Json(unittest.TestCase):
    def entries(self, *flags):
        text = run("ls", "--json", *flags, CHECKPOINT)
        listing = json.loads(text, parse_constant=self.fail)
        self.assertEqual(listing["format"], "native")
        return {entry["key"]: entry for entry in listing["entries"]}

    def test_a_tensor_has_its_names_dtype_and_shape(self):
        wanted = {
            "key": "layers[1]/weights",
            "fqn": "layers.1.weights",
            "path": ["layers", 1, "weights"],
            "kind": "tensor",
            "dtype": "bfloat16",
            "shape": [2],
        }
        self.assertEqual(self.entries()["layers[1]/weights"], wanted)

    def test_values_are_exact(self):
        values = {key: e["value"] for key, e in self.entries().items() if e["kind"] == "value"}
        wanted = {
            "blob": {"bytes": "00ff10"},
            "dt": 0.25,
            "limit": {"float": "inf"},
            "step": -9007199254740993,
            "title": 'a "caf\xe9"\x1b[2J',
        }
        self.assertEqual(values, wanted)

    def test_chunks_have_their_boxes_and_ranks(self):
        wanted = [{"offsets": [rank, 0, 0], "sizes": [1, 3, 4], "rank": rank} for rank in (0, 1)]
        self.assertEqual(self.entries("--chunks")["fields/cube"]["chunks"], wanted)


class Binary(unittest.TestCase):
    def npy(self, key, *flags):
        data = run("cat", "--npy", *flags, CHECKPOINT, key)
        self.assertEqual(data[:8], b"\x93NUMPY\x01\x00")
        start = 10 + int.from_bytes(data[8:10], "little")
        self.assertEqual((start % 64, data[start - 1 : start]), (0, b"\n"))
        header = ast.literal_eval(data[10:start].decode())
        self.assertIs(header["fortran_order"], False)
        return header["descr"], header["shape"], data[start:]

    def test_raw_bytes_are_row_major(self):
        cells = [100 * i + 10 * j + k for i in range(2) for j in range(3) for k in range(4)]
        wanted = struct.pack("<24i", *cells)
        self.assertEqual(run("cat", "--raw", CHECKPOINT, "fields/cube"), wanted)
        self.assertEqual(self.npy("fields/cube"), ("<i4", (2, 3, 4), wanted))
        self.assertEqual(run("cat", "--raw", CHECKPOINT, "blob"), b"\x00\xff\x10")

    def test_an_index_drops_its_axis(self):
        wanted = ("<i4", (2, 2), struct.pack("<4i", 21, 22, 121, 122))
        self.assertEqual(self.npy("fields/cube", "--slice", ":,2,1:3"), wanted)

    def test_floats_that_numpy_lacks_are_widened(self):
        self.assertEqual(self.npy("layers[1]/weights"), ("<f4", (2,), struct.pack("<2f", 1, -2.5)))

    def test_scalars_and_empty_tensors_keep_their_shapes(self):
        self.assertEqual(self.npy("dt"), ("<f8", (), struct.pack("<d", 0.25)))
        self.assertEqual(self.npy("fields/none"), ("<f4", (0,), b""))


unittest.main(argv=sys.argv[:1])
