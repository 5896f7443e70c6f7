"""The inputs from which each target starts, and the words that it may insert."""

import itertools
import json
import random
import re
import struct
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
FILTER_KINDS = [1, 2, 3, 32000, 32001, 32004, 32008, 32015]  # as in chunk.c


def chunk_storages():
    import hdf5plugin

    yield from ({}, {"compression": "gzip"}, {"compression": "lzf"})
    yield from (hdf5plugin.Zstd(), hdf5plugin.LZ4(), hdf5plugin.LZ4(nbytes=64))
    for name in "blosclz", "lz4", "zlib", "zstd":
        yield from (hdf5plugin.Blosc(name, shuffle=shuffle) for shuffle in range(3))
    for name in "none", "lz4", "zstd":
        yield from (hdf5plugin.Bitshuffle(block, name) for block in (0, 16))


def chunks():
    """Chunks as the filters' own libraries write them."""
    choices = itertools.product(chunk_storages(), ["u1", "f8", "S3"], [False, True])
    with h5py.File("seeds", "w", driver="core", backing_store=False) as file:
        for storage, dtype, wrapped in choices:
            data = (np.arange(203) // 5).astype(dtype)
            dataset = file.create_dataset(
                None, data=data, chunks=data.shape, shuffle=wrapped, fletcher32=wrapped, **storage
            )
            skipped, stored = dataset.id.read_direct_chunk((0,))
            pipeline = dataset.id.get_create_plist()
            seed = struct.pack("=HBB", data.nbytes, skipped, pipeline.get_nfilters())
            for index in range(pipeline.get_nfilters()):
                number, _, values, _ = pipeline.get_filter(index)
                padded = [*values, 0, 0, 0, 0, 0][:5]
                seed += struct.pack("=HH5I", FILTER_KINDS.index(number), len(values[:5]), *padded)
            yield seed + stored


# The first are the names in made_up_job.c's prelude.
ARRAYS = """x k b m c z w h s t x[b] m[b] k[k>0] m.T c[:,1] m[:,:0] x[:1] x[::-1] w[0] t['v']
arange(5) ones((2,3)) sort(k) k%3 sum(m,axis=0) arange(max(k)) c.astype('f2') k.astype('u8')"""
OTHERS = """0 1 2 3 -1 -2 0.5 1000 2**31 2**40 2**62 2**63-1 -2**63 2**64 1e308 nan inf True
None max(k) len(x[b]) mean(x) () (0,1) (1,2) (2,3) (-1,1) (2**31,2**31) (0,2**62) [] [0] [1,2,3]
[[1.5]] [x,x] [m,m] [0.1,0.9] 'a' '' 'f4' 'left' int8 uint64 bool float16 src out rng {'a':x}
..."""
SYNTAX = """+ - * @ / // % ** & | ^ ~ << >> < == != [:, ::-1] f"{x:>9.3f}" += for in if else
elif def return assert not and or is break continue import .attrs .shape .dtype .T np. rng."""


def functions():
    """Each row of the language's tables, as its spelling and the names of its parameters."""
    sources = "".join(path.read_text() for path in sorted((ROOT / "src/lang").rglob("*.[ch]")))
    for macro, text in re.findall(r'#define (\w+) (".*)', sources)[::-1]:
        sources = re.sub(rf"\b{macro}\b", lambda _, text=text: text, sources)
    rows = re.findall(r'\{"(\w+)",\s+((?:"[^"]*"\s*|[A-Z_]+\s*)+),\s+([\w |]+),\s+\w+,', sources)
    for name, parameters, spellings in rows:
        owners = {"GENERATOR": "rng.", "LINALG": "linalg.", "STRINGS": "strings."}
        owner = next((owner for word, owner in owners.items() if word in spellings), "")
        if not owner and not re.search("FUNCTION|BARE", spellings):
            owner = "np." if "NUMPY" in spellings else "."
        yield owner, name, re.findall(r"([a-z_]\w*)([?*]?)(?![\w!])", parameters)


def job_words():
    keywords = {f"{word}=" for _, _, parameters in functions() for word, _ in parameters}
    calls = {f"{name}(" for _, name, _ in functions()}
    return [*f"{ARRAYS} {OTHERS} {SYNTAX}".split(), *sorted(keywords), *sorted(calls)]


def jobs():
    """The project's own jobs, and random calls of every function."""
    for path in sorted([*ROOT.glob("jobs/*.rf"), *ROOT.glob("tests/**/*.rf")]):
        text = re.sub(r"(?m)^#.*\n", "", path.read_text())
        yield re.sub(r'param\(("\w+")\)', r"\1", text).encode()
    rng, arrays, anything = random.Random(0), ARRAYS.split(), f"{ARRAYS} {OTHERS}".split()
    for (owner, name, parameters), _ in itertools.product(list(functions()), range(40)):
        given = [
            (f"{word}=" if mark == "?" else "") + rng.choice(anything if at else arrays)
            for at, (word, mark) in enumerate(parameters)
            if mark != "?" or rng.random() < 1.2 / len(parameters)
        ]
        if owner == "." and given:
            owner = f"({given.pop(0)})."
        yield f"out['y'] = {owner}{name}({', '.join(given)})\n".encode()


def manifest_words():
    """A line of each kind, and the numbers at the ends of their range."""
    source = (ROOT / "src/io/checkpoint/manifest.c").read_text()
    kinds = re.findall(r'\{"(\w+)", (\d), (true|false)\}', source)
    lines = [word + " 12" * int(count) + " 3:a b" * (text == "true") for word, count, text in kinds]
    return [*lines, str(2**63 - 1), str(-(2**63)), "end "]


def plan_words():
    """The words of a stored plan, each with the space before it."""
    sources = "".join(path.read_text() for path in (ROOT / "src/plan/stored").glob("w*.c"))
    return sorted({f" {word}" for word in re.findall(r'" ?([a-z_0-9]+)"', sources)})


def manifests():
    lines = manifest_words()[:-3]
    for chosen in [lines, *zip(lines)]:
        yield "".join(f"{line}\n" for line in ["riffle checkpoint 1", *chosen]).encode()


def zarr_arrays():
    """Metadata as zarr-python writes it, each with a chunk or a shard, or with attributes."""
    sys.path.append(str(ROOT / "tests/support"))
    import numcodecs
    import zarr

    from random_zarr import write_random_store

    attributes = {
        "_ARRAY_DIMENSIONS": ["x"],
        "_FillValue": "AAAAAAAA+H8=",
        "a": [{"b": [[1], None]}],
    }
    conversions = numcodecs.Delta("f4"), numcodecs.FixedScaleOffset(1, 2, "f4", "u1")
    with tempfile.TemporaryDirectory() as folder:
        for version in 2, 3:
            write_random_store(Path(folder, str(version)), version, 0, 100)
        for i, conversion in enumerate([*conversions, numcodecs.AsType("i2", "f4")]):
            options = {"zarr_format": 2, "filters": [conversion], "compressors": None}
            zarr.create_array(Path(folder, "2", str(i)), data=np.ones(9, "f4"), **options)
        for dtype, to_bytes in ("i2", zarr.codecs.BytesCodec()), ("T", zarr.codecs.VLenUTF8Codec()):
            inner = zarr.codecs.ShardingCodec(
                chunk_shape=(2,), codecs=[to_bytes], index_codecs=[zarr.codecs.BytesCodec()]
            )
            options = {"chunks": (4,), "shards": (8,), "serializer": inner, "compressors": None}
            zarr.create_array(Path(folder, "3", dtype), data=np.arange(7).astype(dtype), **options)
        for kind, name in enumerate(["zarr.json", ".zarray"]):
            for path in sorted(Path(folder).rglob(name)):
                text = json.dumps(json.loads(path.read_text())).encode() + b"\0"
                chunks = (file for file in sorted(path.parent.rglob("[c0-9]*")) if file.is_file())
                yield bytes([kind]) + text + next(map(Path.read_bytes, chunks), b"")
    yield from (bytes([kind]) + text + json.dumps(attributes).encode() for kind in (2, 3))


def zarr_words():
    sources = "".join(path.read_text() for path in (ROOT / "src/io/zarr").glob("*.c"))
    numbers = [str(2**n + step) for n in (24, 31, 32, 62, 63, 64) for step in (-1, 0)]
    return [*sorted(set(re.findall(r'"[\w.|<>-]+"', sources))), *numbers, "null", "NaN", "1e999"]
