"""States that are hard to read, through torch.save, DCP and streams, and back to PyTorch."""

import collections
import dataclasses
import io
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import torch
import torch.distributed.checkpoint as dcp
from support import (
    CAIRN,
    PEER,
    Case,
    assert_cairn_reads,
    assert_same,
    cairn,
    flat,
    load_whole,
    peer_state,
    run,
)
from torch.distributed._serialization import _streaming_load, _streaming_save


@dataclasses.dataclass
class Schedule:
    warmup: int
    rates: list


Point = collections.namedtuple("Point", "x y")


def odd_keys():
    names = ["", "a.b", ".", "x/y", "/", "[0]", "[]", "b[1", "\\", " ", "größe", "層🙂", "-", "\n"]
    return {
        "names": {name: torch.full((2,), i) for i, name in enumerate(names)},
        "numbers": {0: {"step": 3}, 7: torch.ones(1), -1: "last"},
        "": {"": [torch.zeros(1), {"": 1.5}]},
    }


def views():
    storage = torch.arange(120.0)
    tied = torch.nn.Parameter(torch.randn(4, 3))
    return {
        "tied": {"embedding": tied, "head": tied},
        "flat": [storage[60:].view(6, 10), storage[:60].view(3, 20).t(), storage[5::7], storage[9]],
        "expanded": storage[:3].expand(4, 3),
        "channels_last": torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last),
        "conjugate": torch.randn(3, dtype=torch.complex64).conj(),
    }


def objects():
    shared = [1, 2]
    return {
        "array": np.arange(6, dtype=np.float32).reshape(2, 3),
        "number": np.int32(7),
        "schedule": Schedule(10, [0.1, 0.01]),
        "point": Point(1, 2.0),
        "sets": ({1, 2}, frozenset("a")),
        "shared": (shared, shared),
        "tensors": (torch.arange(3), torch.eye(2)),
        "others": [1 << 100, -(1 << 63), 1j, range(3), bytearray(b"ab"), b"", Path("a"), None],
        "dtype": torch.bfloat16,
        "empty": {"text": "", "bytes": b"", "list": [], "tuple": ()},
        "weight": torch.randn(3),
    }


def from_stream(path):
    return _streaming_load(io.BytesIO(cairn("convert", path, "-")), weights_only=False)


class Files(Case):
    def assert_carried(self, path, state, every=1):
        """cairn reads it, and PyTorch finds it again in what cairn makes of it."""
        assert_cairn_reads(path, state, every)
        cairn("convert", path, "native")
        assert_same(flat(from_stream("native")), flat(state))
        if every == 1:
            cairn("convert", "-o", "format=dcp", path, "ours")
            assert_same(flat(load_whole("ours")), flat(state))

    def assert_carried_from_each_format(self, state):
        torch.save(state, "saved.pt")
        dcp.save(state, checkpoint_id="dcp")
        with open("stream", "wb") as file:
            _streaming_save(state, file)
        for path in "saved.pt", "dcp", "stream":
            with self.subTest(path):
                self.assert_carried(path, state)

    def test_odd_keys(self):
        self.assert_carried_from_each_format(odd_keys())

    def test_tied_weights_and_views(self):
        self.assert_carried_from_each_format(views())

    def test_objects(self):
        self.assert_carried_from_each_format(objects())

    def test_an_object_does_not_depend_on_its_neighbours(self):
        pair = (torch.eye(2), torch.arange(3), 0.9)
        torch.save({"first": torch.ones(1), "pair": pair}, "saved.pt")
        torch.save({"pair": pair, "first": torch.ones(1)}, "swapped.pt")
        cairn("convert", "-o", "format=stream", "saved.pt", "stream")
        cairn("diff", "saved.pt", "swapped.pt")
        with open("stream", "rb") as file:
            assert_same(_streaming_load(file, weights_only=True)["pair"], pair)

    def test_pickle_protocols(self):
        state = objects() | views()
        for protocol in 2, 3, 4, 5:
            with self.subTest(protocol):
                torch.save(state, "saved.pt", pickle_protocol=protocol)
                self.assert_carried("saved.pt", state)

    def test_a_deflated_file(self):
        state = objects() | views() | {"large": torch.arange(600_000).view(600, 1000).t()}
        torch.save(state, "saved.pt")
        with (
            zipfile.ZipFile("saved.pt") as plain,
            zipfile.ZipFile("deflated.pt", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as deflated,
        ):
            for name in sorted(plain.namelist(), reverse=True):
                deflated.writestr(name, plain.read(name))
        self.assert_carried("deflated.pt", state)

    def test_thousands_of_tensors(self):
        state = {"layers": [{"w": torch.randn(i % 5, 2), "n": i} for i in range(2100)]}
        torch.save(state, "saved.pt")
        dcp.save(state, checkpoint_id="dcp")
        for path in "saved.pt", "dcp":
            self.assert_carried(path, state, every=202)


class Pipes(Case):
    def test_from_c(self):
        with subprocess.Popen([PEER, "save", "-", ""], stdout=subprocess.PIPE) as peer:
            assert_same(_streaming_load(peer.stdout), peer_state())
            self.assertEqual(peer.stdout.read(), b"")
        self.assertEqual(peer.returncode, 0)

    def test_to_c(self):
        with subprocess.Popen([PEER, "load", "-", ""], stdin=subprocess.PIPE) as peer:
            _streaming_save(peer_state(), peer.stdin)
        self.assertEqual(peer.returncode, 0)

    def test_through_the_command(self):
        state = views() | objects()
        with subprocess.Popen([CAIRN, "convert", "-", "native"], stdin=subprocess.PIPE) as command:
            _streaming_save(state, command.stdin)
        self.assertEqual(command.returncode, 0)
        assert_same(from_stream("native"), state)

    def test_an_optimizer_keeps_its_moments(self):
        weight = torch.nn.Parameter(torch.ones(3))
        optimizer = torch.optim.Adam([weight])
        weight.grad = torch.ones(3)
        optimizer.step()
        torch.save({"optimizer": optimizer.state_dict(), "state": {"0": 1}}, "in.pt")
        loaded = from_stream("in.pt")
        fresh = torch.optim.Adam([weight])
        fresh.load_state_dict(loaded["optimizer"])
        assert_same(fresh.state[weight], optimizer.state[weight])
        self.assertEqual(loaded["state"], {"0": 1})

    def test_torchscript_is_refused_by_name(self):
        torch.jit.save(torch.jit.script(torch.nn.Linear(2, 2)), "script.pt")
        self.assertIn(b"TorchScript", cairn("ls", "script.pt", status=1))

    def test_the_chunks_of_3_ranks_become_one_stream(self):
        run(PEER, "save", "native", "", ranks=3)
        assert_same(from_stream("native"), peer_state())
