"""xarray.open_dataset(path, engine="riffle"), which sees files as xarray's own engines do."""

# mypy: allow-subclassing-any
from __future__ import annotations

import contextlib
import functools
import os
import posixpath
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr
from xarray import conventions
from xarray.backends import BackendArray, BackendEntrypoint
from xarray.core import indexing

import riffle as rf
from riffle import _elements
from riffle._attributes import Unreadable

_HIDDEN_ATTRIBUTES = frozenset(
    {"CLASS", "NAME", "DIMENSION_LIST", "REFERENCE_LIST", "_NCProperties", "_nc3_strict"}
    | {"_Netcdf4Dimid", "_Netcdf4Coordinates"}
)
_DIMENSION_ONLY = "This is a netCDF dimension but not a netCDF variable"
_COMPLEX_RECORDS = [np.dtype([("r", part), ("i", part)]) for part in ("f4", "f8")]
_RENAMED = "_nc4_non_coord_"  # a variable that has a dimension's name, and is not its coordinate


def _as_cf_numbers(times: rf.Array, name: str, units: str) -> rf.Array:
    """What the file holds for times that Riffle wrote, since xarray decodes those itself."""
    if name.startswith("time["):
        return times.seconds
    unit = "D" if units.startswith("days") else np.datetime_data(times.dtype)[0]
    return times.astype(f"{times.dtype.kind}8[{unit}]").astype(np.int64)


class _Slices(BackendArray):
    """For times, strings and indexes, which xarray decodes in NumPy as parts of them are used."""

    def __init__(self, array: rf.Array, has_complex: bool) -> None:
        self.array, self.shape, self.dtype = array, array.shape, array.dtype
        if has_complex and array.dtype in _COMPLEX_RECORDS:
            self.dtype = np.dtype(f"c{array.dtype.itemsize}")

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(
            key, self.shape, indexing.IndexingSupport.OUTER_1VECTOR, self._read
        )

    def _read(self, key: tuple[Any, ...]) -> Any:
        part = self.array
        for axis, place in reversed(list(enumerate(key))):
            part = part[(*[slice(None)] * axis, place, ...)]
        values = np.asarray(part, self.array.dtype)
        return values if values.dtype == self.dtype else values.view(self.dtype)


class _Unwrapped(xr.Variable):
    """open_dataset wraps every variable's data in a cache, behind which load() would not see that
    it is lazy. This declines that one assignment, and is then a plain Variable."""

    __slots__ = ()

    def _set_data(self, data: Any) -> None:
        self.__class__ = xr.Variable
        if not isinstance(data, indexing.ExplicitlyIndexed):
            self.data = data

    data = property(xr.Variable.data.fget, _set_data)


def _attributes_of(member: rf.Group | rf.Dataset) -> dict[str, Any]:
    attributes, found = member.attrs, {}
    for name in attributes:
        value = None if name in _HIDDEN_ATTRIBUTES else attributes[name]
        if isinstance(value, np.ndarray):
            value = value.ravel().tolist() if value.dtype.kind == "O" else value.ravel()
            value = value[0] if len(value) == 1 else value
        if value is not None and not isinstance(value, Unreadable):
            found[name] = value
    return found


def _json_attributes_of(member: rf.Group | rf.Dataset) -> dict[str, Any]:
    """A Zarr store's, in which a list of one stays a list."""
    return {
        name: value.tolist() if hasattr(value, "tolist") and name != "_FillValue" else value
        for name, value in member.attrs.items()
    }


class _Source:
    """The files of one call. The first has the attributes and dimensions for all."""

    def __init__(self, path: Any) -> None:
        self.joined = rf.open(path)
        self.first = self.joined.files[0]
        self.is_zarr = os.path.isdir(self.first.filename)
        self.attributes_of = _json_attributes_of if self.is_zarr else _attributes_of

    def datasets(self, group: str) -> list[rf.Dataset]:
        members = self.first[group].values()
        return [
            member
            for member in members
            if isinstance(member, rf.Dataset) and _elements.elements_of(member).is_readable
        ]

    def groups(self, top: str, ancestors: tuple[object, ...] = ()) -> list[str]:
        """The group and all below it, parents first."""
        ancestors = (*ancestors, self.first[top]._identity())
        below = [top]
        for member in self.first[top].values():
            if isinstance(member, rf.Group) and member._identity() not in (None, *ancestors):
                below += self.groups(member.name, ancestors)
        return below

    @functools.cached_property
    def made_up_dimensions(self) -> dict[tuple[str, int], str]:
        """For the axes that have no scale. Within a group, equally long ones share a dimension."""
        groups = {group: self.datasets(group) for group in self.groups("/")}
        known = {
            group: {
                posixpath.basename(d.name): (d.shape[0], d.maxshape[0] is None)
                for d in datasets
                if d.ndim and d.scales[0] == d.name
            }
            for group, datasets in groups.items()
        }
        count, names = sum(map(len, known.values())), {}
        for group in self._children_first("/", list(groups)):
            for dataset in groups[group]:
                free = dict(known[group])
                for axis, scale in enumerate(dataset.scales):
                    if scale is not None:
                        continue
                    size = dataset.shape[axis], dataset.maxshape[axis] is None
                    name = next((name for name in free if free[name] == size), None)
                    if name is None:
                        name, count = f"phony_dim_{count}", count + 1
                        known[group][name] = size
                    free.pop(name, None)
                    names[dataset.name, axis] = name
        return names

    def _children_first(self, top: str, groups: list[str]) -> list[str]:
        children = [group for group in groups[1:] if posixpath.dirname(group) == top]
        return [g for child in children for g in self._children_first(child, groups)] + [top]

    def dimensions(self, dataset: rf.Dataset) -> tuple[str, ...]:
        return tuple(
            posixpath.basename(scale)
            if scale
            else self.made_up_dimensions.get(
                (dataset.name, axis), f"phony_dim_of_{dataset.name}_{axis}"
            )
            for axis, scale in enumerate(dataset.scales)
        )

    def variable(self, dataset: rf.Dataset) -> tuple[xr.Variable, rf.Array]:
        """As it is stored, and its rows in all the files."""
        array = self.joined[dataset.name]
        attributes, dimensions = self.attributes_of(dataset), self.dimensions(dataset)
        if "riffle_dtype" in attributes and array.dtype.kind in "MmO":
            array = _as_cf_numbers(array, attributes["riffle_dtype"], attributes["units"])
        chunks, compression = dataset.chunks, dataset.compression
        encoding = {
            "dtype": array.dtype,
            "zlib": compression == "gzip",
            "zstd": compression == "zstd",
            "complevel": dataset.compression_opts or 0,
            "shuffle": dataset.shuffle,
            "fletcher32": dataset.fletcher32,
            "contiguous": chunks is None,
            "chunksizes": chunks,
            "source": self.first.filename,
            "original_shape": array.shape,
        }
        if chunks:
            encoding["preferred_chunks"] = dict(zip(dimensions, chunks, strict=True))
        if "least_significant_digit" in attributes:
            encoding["least_significant_digit"] = attributes.pop("least_significant_digit")
        if self.is_zarr:
            encoding = {
                key: encoding[key] for key in ("source", "preferred_chunks") if key in encoding
            }
        elif array.dtype == "S1" and "_FillValue" in attributes:
            attributes["_FillValue"] = np.bytes_(attributes["_FillValue"].encode())
        elif array.dtype.kind in "SO" and array.dtype != "S1":
            array, encoding["dtype"] = array.asstr(), str
        data = indexing.LazilyIndexedArray(_Slices(array, has_complex=self.is_zarr))
        return xr.Variable(dimensions, data, attributes, encoding), array

    def open(self, group: str, **decoders: Any) -> xr.Dataset:
        if not isinstance(self.first.get(group), rf.Group):
            raise OSError(f"there is no group {group} in {self.first.filename}")
        stored, arrays, unlimited = {}, {}, set()
        for dataset in self.datasets(group):
            name = posixpath.basename(dataset.name).removeprefix(_RENAMED)
            if dataset.ndim and dataset.scales[0] == dataset.name and dataset.maxshape[0] is None:
                unlimited.add(name)
            if not str(dataset.attrs.get("NAME")).startswith(_DIMENSION_ONLY):
                stored[name], arrays[name] = self.variable(dataset)

        decode = functools.partial(conventions.decode_cf_variables, **decoders)
        variables, attributes, coordinates = decode(stored, self.attributes_of(self.first[group]))
        coordinates |= {name for name, v in variables.items() if v.dims == (name,)}
        # What decodes to numbers is decoded once more, and this time on Riffle's arrays.
        lazy = {}
        for name, v in variables.items():
            if v.dtype.kind in "biuf" and v.ndim and v.dims != (name,):
                with contextlib.suppress(OSError):  # one that cannot be read fails when it is used
                    lazy[name] = stored[name].copy(data=arrays[name][...])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they have been given
            for name, v in decode(lazy, {})[0].items():
                is_bool = v.dtype == bool
                variables[name].data = arrays[name].astype(bool) if is_bool else v.data

        result = xr.Dataset(
            {name: v for name, v in variables.items() if name not in coordinates},
            xr.Coordinates({name: v for name, v in variables.items() if name in coordinates}, {}),
            attributes,
        )
        result.encoding = {"unlimited_dims": unlimited}
        for name in lazy:
            result.variables[name].__class__ = _Unwrapped
        return result


class Backend(BackendEntrypoint):
    description = "Opens netCDF, HDF5 and Zarr, or a glob of them, as Riffle's lazy arrays"
    supports_groups = True

    def open_dataset(
        self,
        filename_or_obj: Any,
        *,
        drop_variables: str | Iterable[str] | None = None,
        mask_and_scale: Any = True,
        decode_times: Any = True,
        concat_characters: Any = True,
        decode_coords: Any = True,
        use_cftime: Any = None,
        decode_timedelta: Any = None,
        group: str | None = None,
    ) -> xr.Dataset:
        return _Source(filename_or_obj).open(
            posixpath.normpath("/" + (group or "").strip("/")),
            drop_variables=drop_variables,
            mask_and_scale=mask_and_scale,
            decode_times=decode_times,
            concat_characters=concat_characters,
            decode_coords=decode_coords,
            use_cftime=use_cftime,
            decode_timedelta=decode_timedelta,
        )

    def open_groups_as_dict(
        self,
        filename_or_obj: Any,
        *,
        group: str | None = None,
        **decoders: Any,
    ) -> dict[str, xr.Dataset]:
        source = _Source(filename_or_obj)
        top = posixpath.normpath("/" + (group or "").strip("/"))
        return {
            posixpath.relpath(name, top) if group else name: source.open(name, **decoders)
            for name in source.groups(top)
        }

    def open_datatree(self, filename_or_obj: Any, **keywords: Any) -> xr.DataTree:
        from xarray.backends.common import datatree_from_dict_with_io_cleanup

        return datatree_from_dict_with_io_cleanup(
            self.open_groups_as_dict(filename_or_obj, **keywords)
        )
