"""Writes datasets of random types, shapes, chunks and filters with h5py, from a seed."""

import h5py
import numpy as np

try:
    import hdf5plugin
except ImportError:
    hdf5plugin = None

NUMBERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
WORDS = ["", "a", "two words", "Größe", "MT-CO1", "x" * 23]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_leaf_type(rng, variable):
    order, roll = pick(rng, "<<>"), rng.random()
    if roll < 0.65:
        return np.dtype(order + pick(rng, NUMBERS))
    others = [
        np.dtype(bool),
        np.dtype(order + pick(rng, ["c8", "c16"])),
        np.dtype(f"S{rng.integers(1, 20)}"),
        h5py.enum_dtype({"LOW": 0, "HIGH": 9}, order + pick(rng, ["i1", "u2", "i4"])),
    ]
    return pick(rng, others + [h5py.string_dtype()] * 2 * variable)


def random_type(rng, variable, depth=0):
    """Members may be nested, arrays, out of order in memory, and have gaps between them."""
    if depth == 2 or rng.random() < (0.8 if depth else 0.55):
        return random_leaf_type(rng, variable)
    formats = [random_type(rng, variable, depth + 1) for _ in range(rng.integers(1, 6))]
    for i, member in enumerate(formats):
        if rng.random() < 0.25 and not member.hasobject:
            formats[i] = np.dtype((member, pick(rng, [(1,), (3,), (2, 2)])))
    names = [f"m{i}" for i in range(len(formats))]
    if any(member.hasobject for member in formats):  # h5py misplaces these beside gaps
        return np.dtype({"names": names, "formats": formats})
    offsets, end = [0] * len(formats), 0
    for i in rng.permutation(len(formats)):
        offsets[i] = end + pick(rng, [0, 0, 1, 5])
        end = offsets[i] + formats[i].itemsize
    itemsize = end + pick(rng, [0, 3])
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": itemsize})


def fill_randomly(rng, array):
    if array.dtype.names:
        for name in array.dtype.names:
            fill_randomly(rng, array[name])
    elif array.dtype.kind in "OS":
        words = np.array([word.encode() for word in WORDS], object)
        array[...] = rng.choice(words, array.shape)
    elif array.dtype.kind in "fc":
        array[...] = rng.integers(-99, 99, array.shape) / 7
        if array.dtype.kind == "c":
            array.imag = rng.random(array.shape)
    elif array.dtype.kind == "b" or h5py.check_enum_dtype(array.dtype):
        array[...] = rng.integers(0, 2, array.shape) * 9
    else:  # all bytes vary in half of them, and the others compress
        array[...] = rng.integers(0, pick(rng, [5, 2**64]), array.shape, "u8")


def random_filters(rng, dtype):
    choices = [{}, {"compression": "lzf"}] + [{"compression": int(rng.integers(10))}] * 2
    if hdf5plugin:
        choices += [hdf5plugin.Zstd(), hdf5plugin.LZ4(pick(rng, [0, 64, 1000]))]
    if hdf5plugin and not dtype.hasobject:
        choices += [
            hdf5plugin.Blosc(pick(rng, ["blosclz", "lz4", "zlib", "zstd"]), 5, pick(rng, range(3))),
            hdf5plugin.Bitshuffle(pick(rng, [0, 8, 64]), pick(rng, ["none", "lz4", "zstd"])),
        ]
    options = dict(pick(rng, choices))
    if not dtype.hasobject:
        options["shuffle"] = rng.random() < 0.5
        options["fletcher32"] = rng.random() < 0.3
    return options


def write_random_dataset(rng, file, name):
    dtype = random_type(rng, variable=rng.random() < 0.3)
    later_axes = [pick(rng, [1, 2, 3, 7, 12]) for _ in range(pick(rng, [0, 0, 1, 1, 2]))]
    shape = (int(rng.integers(1, 3000 // np.prod(later_axes, dtype=int) + 30)), *later_axes)
    values = np.zeros(shape, dtype)
    fill_randomly(rng, values)
    if rng.random() < 0.15:
        file[name] = values
        return
    whole_rows = rng.random() < 0.4
    chunks = [n if whole_rows else int(rng.integers(1, n + 3)) for n in shape]
    chunks[0] = pick(rng, [1, 7, 64, 333, shape[0]])
    limits = [pick(rng, [None, n, n, 3 * n]) for n in map(max, shape, chunks)]
    options = random_filters(rng, dtype) | {"chunks": tuple(chunks), "maxshape": tuple(limits)}
    if dtype.kind in "iuf":
        options["fillvalue"] = 9
    dataset = file.create_dataset(name, shape, dtype, **options)
    if dtype.hasobject or rng.random() < 0.7:
        dataset[...] = values
    else:
        part = tuple(slice(*sorted(rng.integers(0, n + 1, 2))) for n in shape)
        dataset[part] = values[part]


def write_random_file(path, seed, count):
    """Odd seeds use the format of HDF5 1.10, with its five kinds of chunk index."""
    rng = np.random.default_rng(seed)
    libver = ("v110" if seed % 2 else "earliest", "v110")
    with h5py.File(path, "w", libver=libver, userblock_size=1024 * (seed % 3 == 2)) as file:
        for i in range(count):
            write_random_dataset(rng, file, f"d{i}")


def leaves_of(array, path=()):
    """Yields (member names, values) for each number or string in an array, depth first."""
    if array.dtype.names:
        for name in array.dtype.names:
            yield from leaves_of(array[name], (*path, name))
    elif array.dtype.kind == "c":
        yield (*path, "r"), array.real
        yield (*path, "i"), array.imag
    else:
        yield path, array
