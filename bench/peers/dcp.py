"""Times PyTorch Distributed Checkpoint as the C driver times its engines, and prints the same JSON.

Ranks are local processes that talk through gloo on the loopback interface. Their DTensors are made
before the clock starts, since a PyTorch program already has them.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
import torch.multiprocessing
from torch.distributed.checkpoint.staging import DefaultStager, StagingOptions
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.tensor import DTensor, Shard

POISON = -1.0
WARMUP_TENSORS = 4


class Share:
    """One rank's chunk of every tensor. Each cell holds its own position among all the values."""

    def __init__(self, workload: str, mesh: DeviceMesh, axis: int, with_halo: bool = True) -> None:
        ranks, rank = dist.get_world_size(), dist.get_rank()
        count, shape, halo = {
            "grid": (4, (256, 256, 256), int(with_halo)),
            "small": (10_000, (8 * ranks, 8, 16), 0),
        }[workload]
        cells = shape[0] * shape[1] * shape[2]
        whole = torch.arange(cells, dtype=torch.float64).reshape(shape)
        step = -(-shape[axis] // ranks)
        start = min(rank * step, shape[axis])
        self.positions = whole.narrow(axis, start, min(step, shape[axis] - start)).clone()
        self.cells = cells

        sizes = self.positions.shape
        interior = tuple(slice(halo, halo + size) for size in sizes)
        # Separate allocations: DCP copies any tensor that is a view of a larger one.
        self.memory = [
            torch.empty([size + 2 * halo for size in sizes], dtype=torch.float64)
            for _ in range(count)
        ]
        self.chunks = [memory[interior] for memory in self.memory]
        for index, chunk in enumerate(self.chunks):
            chunk.copy_(self.expected(index))
        self.state = {
            f"tensor{index:05}": DTensor.from_local(
                chunk, mesh, [Shard(axis)], shape=whole.shape, stride=whole.stride()
            )
            for index, chunk in enumerate(self.chunks)
        }

    def expected(self, index: int) -> torch.Tensor:
        return self.positions + index * self.cells

    def poison(self) -> None:
        for memory in self.memory:
            memory.fill_(POISON)

    def check(self) -> None:
        for index, chunk in enumerate(self.chunks):
            if not torch.equal(chunk, self.expected(index)):
                raise RuntimeError(f"DCP loaded a wrong value into tensor {index}")


def on_descriptor(path: Path, action: Callable[[int], None]) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        action(descriptor)
    finally:
        os.close(descriptor)


def timed(action: Callable[[], object]) -> float:
    """Seconds from a barrier until the slowest rank is done."""
    dist.barrier()
    begun = time.perf_counter()
    action()
    seconds = torch.tensor(time.perf_counter() - begun, dtype=torch.float64)
    dist.all_reduce(seconds, dist.ReduceOp.MAX)
    return float(seconds)


def save(state: dict[str, DTensor], path: Path, arguments: argparse.Namespace) -> None:
    writer = dcp.FileSystemWriter(path, sync_files=True, thread_count=arguments.threads)
    dcp.save(state, storage_writer=writer)
    if dist.get_rank() == 0:
        on_descriptor(path, os.fsync)
        on_descriptor(path.parent, os.fsync)


def time_load(share: Share, path: Path) -> float:
    share.poison()
    for file in path.iterdir():
        on_descriptor(file, lambda fd: os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED))
    seconds = timed(lambda: dcp.load(share.state, checkpoint_id=path))
    share.check()
    return seconds


def time_stall(share: Share, path: Path, arguments: argparse.Namespace) -> float:
    """How long a second background save holds the program. Its memory is overwritten at once."""
    plain = StagingOptions(
        use_pinned_memory=False,
        use_shared_memory=False,
        use_async_staging=False,
        use_non_blocking_copy=False,
    )
    stager = DefaultStager(plain) if arguments.stall == "reusing" else None
    group = dist.new_group(backend="gloo")
    saves = []

    def begin(target: Path) -> None:
        writer = dcp.FileSystemWriter(target, sync_files=True)
        saves.append(
            dcp.async_save(
                share.state, storage_writer=writer, process_group=group, async_stager=stager
            )
        )

    begin(path.with_name("first"))
    saves.pop().result()
    seconds = timed(lambda: begin(path))
    share.poison()
    saves.pop().result()
    time_load(share, path)
    return seconds


def warm_up(share: Share, path: Path, arguments: argparse.Namespace) -> None:
    """Takes the lazy imports and the first connections out of the timed round."""
    state = dict(list(share.state.items())[:WARMUP_TENSORS])
    save(state, path, arguments)
    dcp.load(state, checkpoint_id=path)
    dist.barrier()
    if dist.get_rank() == 0:
        shutil.rmtree(path)
        on_descriptor(path.parent, os.fsync)


def run_rank(rank: int, arguments: argparse.Namespace, scratch: Path, meeting: Path) -> None:
    torch.set_num_threads(max(1, len(os.sched_getaffinity(0)) // arguments.ranks))
    dist.init_process_group(
        "gloo", init_method=meeting.as_uri(), rank=rank, world_size=arguments.ranks
    )
    mesh = init_device_mesh("cpu", (arguments.ranks,))
    # async_save fails on a DTensor that starts inside its storage, so it is spared the halo.
    saved = Share(arguments.workload, mesh, 0, with_halo=not arguments.stall)
    resplit = Share(arguments.workload, mesh, 2)
    warm_up(saved, scratch / "warm-up", arguments)

    path = scratch / "checkpoint"
    if arguments.stall:
        seconds = {"stall": time_stall(saved, path, arguments)}
    else:
        seconds = {
            "save": timed(lambda: save(saved.state, path, arguments)),
            "load": time_load(saved, path),
            "resplit": time_load(resplit, path),
        }
    if rank == 0:
        common = {
            "engine": "dcp",
            "version": str(torch.__version__),
            "stored_bytes": sum(file.stat().st_size for file in path.iterdir()),
        }
        results = [{**common, "operation": name, "seconds": [seconds[name]]} for name in seconds]
        size = len(saved.chunks) * saved.cells * saved.positions.element_size()
        print(json.dumps({"bytes": size, "results": results}))
    dist.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=["grid", "small"], required=True)
    parser.add_argument("--directory", type=Path, required=True)
    parser.add_argument("--ranks", type=int, required=True)
    parser.add_argument("--threads", type=int, default=1, help="writer threads of each rank")
    parser.add_argument(
        "--stall", choices=["default", "reusing"], help="time a background save, with this stager"
    )
    arguments = parser.parse_args()

    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    with (
        tempfile.TemporaryDirectory(prefix="cairn-bench-", dir=arguments.directory) as scratch,
        tempfile.TemporaryDirectory() as local,
    ):
        torch.multiprocessing.spawn(
            run_rank, (arguments, Path(scratch), Path(local, "meeting")), arguments.ranks
        )


if __name__ == "__main__":
    main()
