"""Seeded random Arrow tables, the many ways to store one, and what Riffle should make of them."""

import decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

INTEGERS = [
    pa.from_numpy_dtype(np.dtype(f"{sign}{size}")) for sign in "iu" for size in (1, 2, 4, 8)
]
STRINGS = [pa.string(), pa.large_string(), pa.binary(), pa.large_binary(), pa.binary(5)]
FLAT = [
    *INTEGERS,
    *STRINGS,
    *(pa.string_view(), pa.binary_view(), pa.dictionary(pa.int32(), pa.string())),
    *(pa.bool_(), pa.float16(), pa.float32(), pa.float64(), pa.null()),
    *(pa.timestamp("ms"), pa.timestamp("us", "Europe/Oslo"), pa.timestamp("ns"), pa.date32()),
    *(pa.time32("ms"), pa.time64("ns"), pa.duration("s"), pa.duration("us")),
    *(pa.decimal128(9, 2), pa.decimal128(18, 0), pa.decimal256(50, 10)),
]


def random_type(rng, depth=0, takes_lists=True):
    choice = rng.integers(8 if depth < 2 else 4)
    if choice == 4:
        inner = [random_type(rng, depth + 1, takes_lists) for _ in range(rng.integers(1, 4))]
        return pa.struct([(f"f{i}", kind) for i, kind in enumerate(inner)])
    if choice == 5:
        return pa.list_(random_type(rng, depth + 1, False), int(rng.integers(1, 4)))
    if choice == 6 and takes_lists:
        return (pa.list_, pa.large_list)[rng.integers(2)](random_type(rng, depth + 1, False))
    if choice == 7 and takes_lists:
        return pa.map_(pa.string(), random_type(rng, 2))
    return FLAT[rng.integers(len(FLAT))]


def _strings(rng, kind, count):
    if pa.types.is_fixed_size_binary(kind):
        return [bytes(rng.integers(0, 3, kind.byte_width, np.uint8)) for _ in range(count)]
    lengths = rng.integers(0, 20, count)
    if count and rng.random() < 0.3:
        lengths[rng.integers(count)] = 3000
    if "binary" in str(kind):
        return [bytes(rng.integers(0, 4, length, np.uint8)) for length in lengths]
    return ["".join(rng.choice(list("abé名 "), length)) for length in lengths]


def random_array(rng, kind, count, nulls):
    """`nulls` is their share. Parquet cannot hold those of fixed lists, or of their parents."""
    types = pa.types
    mask = rng.random(count) < (0 if "fixed_size_list" in str(kind) else nulls)
    if types.is_null(kind):
        return pa.nulls(count)
    if types.is_struct(kind):
        fields = [random_array(rng, field.type, count, nulls) for field in kind]
        return pa.StructArray.from_arrays(fields, fields=list(kind), mask=pa.array(mask))
    if types.is_fixed_size_list(kind):
        values = random_array(rng, kind.value_type, count * kind.list_size, nulls)
        return pa.FixedSizeListArray.from_arrays(values, kind.list_size)
    if kind.num_fields:
        offsets = np.concatenate([[0], np.cumsum(np.where(mask, 0, rng.integers(0, 5, count)))])
        if types.is_map(kind):
            keys = random_array(rng, kind.key_type, offsets[-1], 0)
            items = random_array(rng, kind.item_type, offsets[-1], nulls)
            return pa.MapArray.from_arrays(offsets, keys, items, mask=pa.array(mask))
        values = random_array(rng, kind.value_type, offsets[-1], nulls)
        maker = pa.LargeListArray if types.is_large_list(kind) else pa.ListArray
        return maker.from_arrays(offsets, values, mask=pa.array(mask))
    if types.is_dictionary(kind):
        return random_array(rng, kind.value_type, count, nulls).dictionary_encode()
    if types.is_decimal(kind):
        digits = rng.integers(-(10**9) + 1, 10**9, count).tolist()
        return pa.array([decimal.Decimal(n).scaleb(-kind.scale) for n in digits], kind, mask)
    if types.is_temporal(kind):
        ticks = rng.integers(0, 80_000, count).astype(f"i{kind.byte_width}")
        return pa.array(ticks, mask=mask).view(kind)
    if types.is_boolean(kind):
        return pa.array(rng.random(count) < 0.5, mask=mask)
    if types.is_floating(kind):
        return pa.array(rng.normal(size=count).astype(f"f{kind.byte_width}"), mask=mask)
    if types.is_integer(kind):
        return pa.array(np.frombuffer(rng.bytes(count * kind.byte_width), str(kind)), mask=mask)
    return pa.array(_strings(rng, kind, count), kind, mask)


def random_table(rng, rows, columns):
    kinds = [random_type(rng) for _ in range(columns)]
    arrays = [random_array(rng, kind, rows, rng.choice([0, 0.2])) for kind in kinds]
    return pa.table(arrays, [f"c{i}" for i in range(columns)])


def store(rng, table, path):
    """As Parquet, an Arrow file or an Arrow stream, with random options."""
    group = int(rng.choice([7, 100, 10**6]))
    if rng.random() < 0.7:
        pq.write_table(
            table,
            path,
            group,
            compression=rng.choice(["none", "snappy", "zstd"]),
            use_dictionary=bool(rng.integers(2)),
            write_statistics=bool(rng.integers(2)),
            data_page_version=rng.choice(["1.0", "2.0"]),
        )
        return
    options = pa.ipc.IpcWriteOptions(compression=rng.choice([None, "zstd"]))
    opener = (pa.ipc.new_file, pa.ipc.new_stream)[rng.integers(2)]
    with opener(str(path), table.schema, options=options) as writer:
        writer.write_table(table, group)


def plain(array):
    """Python's values: times as their ticks, decimals as floats, and a float's null as "nan"."""
    if isinstance(array, pa.Table):
        return {name: plain(array[name]) for name in array.column_names}
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in plain(chunk)]
    kind, types = array.type, pa.types
    if types.is_struct(kind):
        return list(zip(*map(plain, array.flatten()), strict=True))
    if kind.num_fields:
        values = plain(array.values)
        if types.is_fixed_size_list(kind):
            offsets = (np.arange(len(array) + 1) + array.offset) * kind.list_size
        else:
            offsets = array.offsets.to_pylist() if len(array) else []
        rows = enumerate(array.is_valid().to_pylist())
        return [values[offsets[i] : offsets[i + 1]] if valid else None for i, valid in rows]
    if types.is_temporal(kind):
        return array.view(pa.from_numpy_dtype(np.dtype(f"i{kind.byte_width}"))).to_pylist()
    if types.is_floating(kind) or types.is_null(kind) or (types.is_decimal(kind) and kind.scale):
        return ["nan" if x is None or x != x else float(x) for x in array.to_pylist()]
    return array.to_pylist()
