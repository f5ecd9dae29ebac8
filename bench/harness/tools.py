"""Installs and builds what the scripts run, in a cache outside the source tree."""

import importlib.util
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from .process import BenchError, progress, run

BENCH = Path(__file__).resolve().parent.parent

ENVIRONMENTS = {
    "adios2": ["libadios2>=2.12=mpi_openmpi*"],
    "blosc2": ["c-blosc2>=3"],
    "pytorch": ["pytorch-cpu>=2.14", "numpy"],
    "python": ["python", "matplotlib-base", "huggingface_hub"],
}


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cairn-bench")


def install_debian(package: str) -> None:
    """Does nothing on other systems, where CMake will say what it cannot find."""
    if not shutil.which("apt-get"):
        return
    try:
        if (
            run(["dpkg-query", "--show", "--showformat=${db:Status-Status}", package])
            == b"installed"
        ):
            return
    except BenchError:
        pass  # dpkg has never heard of the package
    if os.geteuid() != 0 and not shutil.which("sudo"):
        raise BenchError(f"install the package {package}, which takes root or sudo")
    progress(f"Installing {package}")
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    run([*apt, "update"])
    run([*apt, "install", "--yes", "--no-install-recommends", package])


@dataclass(frozen=True)
class Tools:
    cache: Path

    def environment(self, name: str) -> Path:
        """The prefix of a conda-forge environment. Peers have one each, as their needs clash."""
        prefix, packages = self.cache / name, ENVIRONMENTS[name]
        stamp, wanted = prefix / "cairn-bench-packages", "\n".join(packages)
        if stamp.exists() and stamp.read_text() == wanted:
            return prefix
        if not shutil.which("micromamba"):
            raise BenchError(f"install micromamba, which fetches {', '.join(packages)}")
        progress(f"Installing {', '.join(packages)} in {prefix}")
        channel = ["--override-channels", "--channel", "conda-forge"]
        run(["micromamba", "create", "--yes", "--prefix", prefix, *channel, *packages])
        stamp.write_text(wanted)
        return prefix

    def python_with(self, module: str) -> Path:
        """This interpreter if it has the module, or else the cache's."""
        if importlib.util.find_spec(module):
            return Path(sys.executable)
        return self.environment("python") / "bin/python"

    def build(self, source: Path, name: str, target: str, *definitions: str) -> Path:
        """Builds a CMake target and returns the build directory."""
        progress(f"Building {name}")
        directory = self.cache / "build" / name
        # A build directory belongs to one source tree, and there may be several checkouts.
        known = directory / "CMakeCache.txt"
        if known.exists() and f"CMAKE_HOME_DIRECTORY:INTERNAL={source}\n" not in known.read_text():
            shutil.rmtree(directory)
        # conda-forge's mpicc would otherwise ask for conda-forge's compiler.
        compiler = {"OMPI_CC": os.environ.get("CC", "cc")}
        flags = [f"-D{definition}" for definition in ("CMAKE_BUILD_TYPE=Release", *definitions)]
        run(["cmake", "-S", source, "-B", directory, *flags], compiler)
        run(
            ["cmake", "--build", directory, "--target", target, "-j", str(os.cpu_count())], compiler
        )
        return directory

    def cairn_bench(self) -> Path:
        only_library = ["BUILD_TESTING=OFF", "CAIRN_BUILD_EXAMPLES=OFF"]
        directory = self.build(BENCH.parent, "cairn", "all", *only_library)
        return directory / "bin/cairn-bench"

    def peer_bench(self, peer: str) -> Path:
        definitions = [f"PEER={peer}"]
        if peer == "hdf5":
            install_debian("libhdf5-openmpi-dev")
        else:
            definitions.append(f"CMAKE_PREFIX_PATH={self.environment(peer)}")
        if peer == "adios2":
            definitions.append(f"MPI_C_COMPILER={self.environment(peer)}/bin/mpicc")
        return self.build(BENCH / "peers", peer, "peer-bench", *definitions) / "peer-bench"
