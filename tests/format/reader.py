"""Reads cairn's native format. It follows docs/format.md, and shares no code with the library."""

import ctypes
import itertools
import math
import re
import struct
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ELEMENT_SIZES = dict(enumerate([1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 4, 8, 16] + [1] * 6, 1))
HEADER = struct.Struct("<8sII7Q")
PAGE = 256
APPENDED, SPARSE, OVERLAPPING = 2, 4, 8
PLANES = "planes.zstd@cairn/1"
LARGEST_BLOCK = 32 << 20

xxhash = ctypes.CDLL("libxxhash.so.0")
xxhash.XXH3_64bits.argtypes = [ctypes.c_char_p, ctypes.c_size_t]
xxhash.XXH3_64bits.restype = ctypes.c_uint64
zstd = ctypes.CDLL("libzstd.so.1")
zstd.ZSTD_decompress.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2
zstd.ZSTD_decompress.restype = ctypes.c_size_t
zstd_room = ctypes.create_string_buffer(LARGEST_BLOCK)

Numbers = tuple[int, ...]
Box = tuple[Numbers, Numbers]


class FormatError(Exception):
    """The checkpoint is damaged, or is not one that this reader knows."""


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise FormatError(problem)


def checked(data: bytes, checksum: int) -> bytes:
    require(xxhash.XXH3_64bits(data, len(data)) == checksum, "a checksum fails")
    return data


def unzigzag(number: int) -> int:
    return -(number + 1) // 2 if number % 2 else number // 2


def decompress(frames: bytes) -> bytes:
    size = zstd.ZSTD_decompress(zstd_room, LARGEST_BLOCK, frames, len(frames))
    require(size <= LARGEST_BLOCK, "bad zstd frames")
    return ctypes.string_at(zstd_room, size)


class Cursor:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0

    def take(self, size: int) -> bytes:
        self.position += size
        require(self.position <= len(self.data), "a record is cut short")
        return self.data[self.position - size : self.position]

    def rest(self) -> bytes:
        return self.take(len(self.data) - self.position)

    def unsigned(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def varint(self) -> int:
        value = 0
        for shift in range(0, 63, 7):
            byte = self.unsigned(1)
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise FormatError("a varint is too long")

    def string(self) -> bytes:
        return self.take(self.varint())

    def numbers(self, count: int) -> Numbers:
        return tuple(self.varint() for _ in range(count))

    def box(self, ndim: int) -> Box:
        return self.numbers(ndim), self.numbers(ndim)


def expand_sparse(stored: bytes, count: int) -> bytes:
    cursor = Cursor(stored)
    level = cursor.take(math.ceil(count / 512))
    for size in math.ceil(count / 64), math.ceil(count / 8), count:
        level = bytes(cursor.unsigned(level[i // 8] >> i % 8 & 1) for i in range(size))
    require(not cursor.rest(), "a sparse plane is too long")
    return level


def expand_folded(stored: bytes) -> bytes:
    cursor = Cursor(stored)
    base = cursor.unsigned(1)
    misses = [cursor.unsigned(4) for _ in range(cursor.unsigned(4))]
    pairs = decompress(cursor.rest())
    turned = bytes((pair << 4 | pair >> 4) % 256 for pair in pairs)
    plane = bytearray((base + (byte & 0x87)) % 256 for byte in pairs + turned)
    for miss in misses:
        plane[miss // 256] = miss % 256
    return bytes(plane)


def expand_plane(cursor: Cursor, size: int, count: int, seen: Counter[str]) -> bytes:
    stored = cursor.take(size % 2**30)
    if size >= 2**31:
        form, plane = "sparse", expand_sparse(stored, count)
    elif size >= 2**30:
        form, plane = "folded", expand_folded(stored)
    elif size == count:
        form, plane = "raw", stored
    elif size == 1:
        form, plane = "constant", stored * count
    else:
        form, plane = "zstd", decompress(stored)
    require(len(plane) == count, "a plane has the wrong size")
    seen[f"{form} plane"] += 1
    return plane


def guess_bits(before: list[int], width: int) -> int:
    """Extrapolates from the words in `before`, nearest first."""
    code = "<f" if width == 4 else "<d"
    floats = [struct.unpack(code, word.to_bytes(width, "little"))[0] for word in before]
    a, b, c, d, e = floats + [0.0] * (5 - len(floats))
    # A double has enough bits that rounding its result again gives that of a float operation.
    r: Callable[[float], float] = (lambda x: ctypes.c_float(x).value) if width == 4 else float
    guess = (
        0.0,
        a,
        r(r(2 * a) - b),
        r(r(3 * r(a - b)) + c),
        r(r(r(4 * r(a + c)) - r(6 * b)) - d),
        r(r(5 * r(r(a - d) + r(2 * r(c - b)))) + e),
    )[len(before)]
    return 0 if math.isnan(guess) else int.from_bytes(struct.pack(code, guess), "little")


def decode_planes(encoded: bytes, size: int, seen: Counter[str]) -> bytes:
    cursor = Cursor(encoded)
    width = cursor.unsigned(1)
    differences = [(cursor.unsigned(1), cursor.unsigned(4)) for _ in range(2)]
    sizes = [cursor.unsigned(4) for _ in range(width)]
    planes = [expand_plane(cursor, stored, size // width, seen) for stored in sizes]
    require(not cursor.rest(), "bytes follow the planes")
    words = [int.from_bytes(bytes(word), "little") for word in zip(*planes)]
    modulus = 256**width
    if any(order for order, _ in differences):
        words = [unzigzag(word) % modulus for word in words]
    for name, (order, lag) in zip(("first", "second"), differences):
        if order >= 128:
            seen[f"extrapolation of width {width}"] += 1
            for i in range(len(words)):
                before = [words[i - k * lag] for k in range(1, min(order - 128, i // lag) + 1)]
                words[i] = (words[i] + guess_bits(before, width)) % modulus
        elif order > 0:
            seen[f"{name} difference"] += 1
            for _, i in itertools.product(range(order), range(lag, len(words))):
                words[i] = (words[i] + words[i - lag]) % modulus
    return b"".join(word.to_bytes(width, "little") for word in words)


def fqn_of(key: str) -> str:
    separators = {"/": ".", "[": ".", "]": ""}
    return re.sub(r"(?s)\\(.)|[/\[\]]", lambda found: found[1] or separators[found[0]], key)


def blocks_of(box: Box, block_shape: Numbers, column_major: bool) -> Iterator[list[Numbers]]:
    """Each block of a chunk, as its cells in the order in which they are stored."""
    axes = [
        [range(at, min(at + step, start + size)) for at in range(start, start + size, step)]
        for start, size, step in zip(*box, block_shape)
    ]
    for block in itertools.product(*axes):
        yield sorted(itertools.product(*block), key=lambda cell: cell[:: -1 if column_major else 1])


@dataclass
class ChunkList:
    shape: Numbers
    flags: int
    cells: int
    chunks: list[tuple[Box, int]]  # each with its writer


@dataclass
class Entry:
    key: str
    kind: int
    dtype: int
    chunk_list: ChunkList
    value: bytes


class Checkpoint:
    """`entries` is by fqn. `seen` counts the features of the format that have been met."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.seen: Counter[str] = Counter()
        self.entries: dict[str, Entry] = {}
        self.blocks: dict[tuple[int, str, Box], list[tuple[list[Numbers], bytes]]] = {}
        self.manifest = Cursor((path / "manifest").read_bytes())
        header = self.manifest.take(HEADER.size)
        magic, version, ranks, self.id, required, optional, *rest = HEADER.unpack(header)
        file_size, directory_size, directory_checksum, checksum = rest
        require(magic == b"\x89CAIRN\r\n", "not a manifest")
        checked(header[:64], checksum)
        require(version == 1 and required == 0, "a newer format")
        require(file_size == len(self.manifest.data), "the manifest has the wrong size")

        directory = Cursor(checked(self.manifest.take(directory_size), directory_checksum))
        self.descriptors = [name for name in directory.string().decode().lower().split("+") if name]
        self.file_count, self.data_bytes = directory.numbers(2)
        lists = [self._list(directory) for _ in range(directory.varint())]
        for _ in range(directory.varint()):
            key = directory.string().decode()
            kind, dtype, _properties, number = directory.numbers(4)
            self.entries[fqn_of(key)] = Entry(key, kind, dtype, lists[number], directory.string())
        for rank in range(ranks):
            if rank % PAGE == 0:
                page = self._page(directory)
            self._part(page, rank)
        require(
            optional or not (directory.rest() or self.manifest.rest()),
            "bytes are left over",
        )

    def _page(self, directory: Cursor) -> Cursor:
        return Cursor(checked(self.manifest.take(directory.varint()), directory.unsigned(8)))

    def _list(self, directory: Cursor) -> ChunkList:
        shape = directory.numbers(directory.varint())
        flags = directory.varint()
        cells = directory.varint() if flags & SPARSE else math.prod(shape)
        self.seen["appended chunks"] += flags & APPENDED
        self.seen["sparse chunks"] += flags & SPARSE
        self.seen["overlapping chunks"] += flags & OVERLAPPING
        chunks = []
        for i in range(directory.varint()):
            if i % PAGE == 0:
                directory.box(len(shape))  # the bounds serve readers that want only a part
                page = self._page(directory)
                self.seen["second page"] += i == PAGE
            box = page.box(len(shape))
            rank, distance = page.numbers(2)
            self.seen["replica"] += distance > 0
            self.seen["empty chunk"] += 0 in box[1]
            chunks.append((box, rank + distance))
        return ChunkList(shape, flags, cells, chunks)

    def _part(self, page: Cursor, rank: int) -> None:
        size = page.varint()
        if size == 0:
            self.seen["rank with no table"] += 1
            return
        offset, checksum = page.varint(), page.unsigned(8)
        number, file_size, padding = page.numbers(3)
        data = (self.path / f"data-{self.id:016x}-{number}").read_bytes()
        require(len(data) == file_size, "a data file has the wrong size")
        end = offset + size
        require(not any(data[end : end + padding]), "a table's padding is not zero")
        self.seen["shared file"] += number != rank
        self._table(Cursor(checked(data[offset:end], checksum)), data, rank)

    def _table(self, table: Cursor, data: bytes, rank: int) -> None:
        require(table.unsigned(8) == self.id, "a table is of another save")
        end = 0
        for _ in range(table.varint()):
            fqn = table.string().decode()
            ndim = len(self.entries[fqn].chunk_list.shape)
            box, block_shape = table.box(ndim), table.numbers(ndim)
            self.seen["blocks across the first axis"] += block_shape[:1] != box[1][:1]
            self.seen["blocks across a later axis"] += block_shape[1:] != box[1][1:]
            column_major = table.varint() == 1
            self.seen["column-major blocks"] += column_major
            blocks = self.blocks[rank, fqn, box] = []
            for cells in blocks_of(box, block_shape, column_major):
                start = end + unzigzag(table.varint())
                size, padding = table.numbers(2)
                end = start + size + padding
                require(not any(data[start + size : end]), "padding is not zero")
                self.seen["padding"] += padding > 0
                blocks.append((cells, checked(data[start : start + size], table.unsigned(8))))
        require(not table.rest(), "a table has bytes left over")

    def _decode(self, stored: bytes, size: int) -> bytes:
        if not self.descriptors:
            return stored
        has_planes = self.descriptors[0] == PLANES
        for descriptor in reversed(self.descriptors[has_planes:]):
            require(descriptor == "stream.zstd/1", f"the extension {descriptor} is unknown")
            stored = decompress(stored)
            self.seen[descriptor] += 1
        plain = decode_planes(stored[:-8], size, self.seen) if has_planes else stored[:-8]
        return checked(plain, int.from_bytes(stored[-8:], "little"))

    def read(self, fqn: str) -> bytes:
        """The whole tensor, in row-major order, with zeros where it is sparse."""
        entry = self.entries[fqn]
        if entry.value:
            self.seen["value in the manifest"] += 1
            return entry.value
        element = ELEMENT_SIZES[entry.dtype]
        cells: dict[Numbers, bytes] = {}
        chunk_list = entry.chunk_list
        for box, writer in reversed(chunk_list.chunks):  # so that the first wins
            for block, stored in [] if 0 in box[1] else self.blocks[writer, fqn, box]:
                plain = Cursor(self._decode(stored, element * len(block)))
                cells.update((cell, plain.take(element)) for cell in block)
        require(chunk_list.flags & SPARSE or len(cells) == chunk_list.cells, "chunks leave a gap")
        everywhere = itertools.product(*map(range, chunk_list.shape))
        return b"".join(cells.get(cell, bytes(element)) for cell in everywhere)
