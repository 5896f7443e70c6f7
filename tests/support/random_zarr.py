"""Random arrays in Zarr stores, written by zarr-python in all the ways that it can."""

import warnings

import numcodecs
import numpy as np
import zarr
from zarr import codecs
from zarr.codecs import numcodecs as wrapped

NUMBERS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
RECORD = np.dtype([("a", "i2"), ("s", "S2"), ("in", [("x", "f8"), ("u", "U2")]), ("b", "?")])
OTHERS = ["c8", "c16", "M8[s]", "m8[ms]", "S3", "U3", "T", RECORD]
WORDS = np.array(["", "a", "é", "ab", "日本語", "😀z", "b c", "zzz"])


def values_of(rng, dtype, shape):
    dtype = np.dtype(dtype)
    if dtype.names:
        values = np.zeros(shape, dtype)
        for name in dtype.names:
            values[name] = values_of(rng, dtype[name], shape)
        return values
    if dtype.kind in "UT":
        return np.asarray(rng.choice(WORDS, shape)).astype(dtype)
    if dtype.kind == "S":
        return np.asarray(rng.choice([b"", b"x", b"x\xffy", b"ab"], shape), dtype)
    if dtype.kind in "iu":
        native = dtype.newbyteorder("=")
        limits = np.iinfo(native)
        return rng.integers(limits.min, limits.max, shape, native, endpoint=True).astype(dtype)
    if dtype.kind in "fc":
        odd = rng.choice([np.nan, np.inf, -np.inf, 0.1], shape)
        values = np.where(rng.random(shape) < 0.3, odd, rng.normal(size=shape)).astype(dtype)
        if dtype.kind == "c":
            values.imag = rng.normal(size=shape)
        return values
    return rng.integers(0, 2 if dtype.kind == "b" else 10**6, shape).astype(dtype)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def _codecs2(rng, dtype):
    blosc = numcodecs.Blosc(pick(rng, "lz4", "zstd", "zlib", "blosclz"), 3, pick(rng, -1, 0, 1, 2))
    others = numcodecs.Zlib(), numcodecs.GZip(), numcodecs.Zstd(), numcodecs.LZ4()
    options = {"compressors": pick(rng, None, blosc, *others), "order": pick(rng, "C", "F")}
    if dtype.kind in "iuf":
        checks = numcodecs.CRC32(), numcodecs.Adler32("end"), numcodecs.CRC32C()
        filters = [numcodecs.Shuffle(dtype.itemsize), *checks]
        filters += [numcodecs.Delta(dtype)] * 2 * (dtype.kind != "f" and dtype.isnative)
        options["filters"] = pick(rng, None, [pick(rng, *filters)])
    options["chunk_key_encoding"] = {"name": "v2", "separator": pick(rng, ".", "/")}
    return options


def _codecs3(rng, dtype, chunks):
    blosc = codecs.BloscCodec(cname="lz4", shuffle=pick(rng, "shuffle", "bitshuffle", "noshuffle"))
    zstd = codecs.ZstdCodec(checksum=pick(rng, True, False))
    others = codecs.GzipCodec(), wrapped.Zlib(), wrapped.LZ4()
    check = pick(rng, [], [], [codecs.Crc32cCodec()])
    options = {
        "compressors": pick(rng, [], [blosc], [zstd], [pick(rng, *others)]) + check,
        "filters": [codecs.TransposeCodec(order=rng.permutation(len(chunks)).tolist())]
        * pick(rng, 0, bool(chunks)),
        "chunk_key_encoding": {
            "name": pick(rng, "default", "v2"),
            "separator": pick(rng, ".", "/"),
        },
    }
    if dtype.kind in "iufc":
        options["serializer"] = codecs.BytesCodec(endian=pick(rng, "little", "big"))
    if chunks and rng.random() < 0.5 and not dtype.names:  # zarr-python cannot shard records
        options["shards"] = {
            "shape": tuple(int(n * rng.integers(1, 4)) for n in chunks),
            "index_location": pick(rng, "start", "end"),
        }
    return options


def write_random_array(rng, group, name):
    """Some of it is left unwritten. Returns what zarr-python reads from it."""
    version = group.metadata.zarr_format
    dtype = np.dtype(pick(rng, *NUMBERS, *OTHERS))
    if version == 2 and dtype.kind in "iufcMU" and rng.random() < 0.3:
        dtype = dtype.newbyteorder(">")
    shape = tuple(rng.integers(rng.random() > 0.1, 9, pick(rng, 0, 1, 1, 2, 2, 2, 3, 3)).tolist())
    chunks = tuple(int(rng.integers(n // 3 + 1, n + 3)) for n in shape)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that no specification has some of these yet
        options = _codecs2(rng, dtype) if version == 2 else _codecs3(rng, dtype, chunks)
        fill = values_of(rng, dtype, ())[()]
        array = group.create_array(
            name, shape=shape, chunks=chunks, dtype=dtype, fill_value=fill, **options
        )
        part = tuple(slice(*pick(rng, (0, n), (0, n), (n // 2, n), (0, n // 2))) for n in shape)
        if shape or rng.random() < 0.7:
            array[part] = values_of(rng, dtype, np.zeros(shape)[part].shape)
        return np.asarray(array[...], dtype)


def write_random_store(path, version, seed, count):
    rng, group = np.random.default_rng([seed, version]), zarr.group(path, zarr_format=version)
    return {f"a{i}": write_random_array(rng, group, f"a{i}") for i in range(count)}


def random_index(rng, shape):
    def along(n):
        start = int(rng.integers(n + 1))
        choices = [slice(None), slice(start, None), slice(None, start), slice(start // 2, None, 2)]
        return pick(rng, *choices, *[start % n] if n else [])

    return tuple(map(along, shape))


def text_of_index(index):
    def text(part):
        if isinstance(part, int):
            return str(part)
        return ":".join("" if n is None else str(n) for n in (part.start, part.stop, part.step))

    return ", ".join(map(text, index)) or "()"


def leaves_of(values, path=""):
    """Each number or string in its elements, by the text that picks it, as h5py reads it back."""
    values = np.asarray(values)
    if values.dtype.kind == "c":
        yield from ((f'{path}["r"]', values.real), (f'{path}["i"]', values.imag))
    elif values.dtype.names:
        for name in values.dtype.names:
            yield from leaves_of(values[name], f'{path}["{name}"]')
    elif values.dtype.kind in "Mm":
        yield f"{path}.astype(int64)", values.astype("i8")
    elif values.dtype.kind in "UTO":
        texts = [text.encode() for text in values.ravel().tolist()]
        yield path, np.array(texts, object).reshape(values.shape)
    else:
        yield path, values
