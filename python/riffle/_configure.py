"""rf.configure."""

import enum
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, Self

from riffle import _context, _options, _progress

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm


class _Unchanged(enum.Enum):
    UNCHANGED = enum.auto()

    def __repr__(self) -> str:
        return "<unchanged>"


_SAME = _Unchanged.UNCHANGED
_Path = str | os.PathLike[str]
_PATHS = ("scratch", "checkpoint", "report", "trace")


def _text_of(name: str, value: object) -> str | None:
    if value is None:
        return None
    if name in _PATHS:
        if not isinstance(value, str | os.PathLike):
            raise TypeError(f"{name} must be a path, not {type(value).__name__}")
        return os.path.abspath(value) if os.fspath(value) else ""
    if isinstance(value, Mapping):
        return ",".join(f"{key}={setting}" for key, setting in value.items())
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _set(texts: Mapping[str, str | None]) -> None:
    contexts = _context.existing() or [_context.alone()]
    try:
        for context in contexts:
            _options.apply(context, texts)
    except BaseException:
        for context in contexts:
            _options.apply(context, {name: _options.settings[name] for name in texts})
        raise
    _options.settings.update(texts)


def _choice_of(
    comm: "Intracomm | None | _Unchanged", alone: bool | None | _Unchanged
) -> _context.Choice | _Unchanged:
    if comm is not _SAME and comm is not None:
        if alone is True:
            raise ValueError("give either comm or alone=True")
        context = _context.of_communicator(comm)
        return lambda: context
    if alone is not _SAME and alone is not None:
        return _context.alone if alone else _context.launched
    return _SAME if comm is _SAME and alone is _SAME else None


class Configuration:
    """What `configure` returns. At the end of a `with` block, it undoes that call."""

    def __init__(
        self,
        texts: Mapping[str, str | None],
        ranks: _context.Choice | _Unchanged,
        progress: _progress.Setting | _Unchanged,
    ) -> None:
        self._earlier = {name: _options.settings[name] for name in texts}
        _set(texts)
        self._earlier_ranks = _SAME if ranks is _SAME else _context.choose(ranks)
        self._earlier_progress = _SAME if progress is _SAME else _progress.choose(progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._earlier_ranks is not _SAME:
            _context.choose(self._earlier_ranks)
        if self._earlier_progress is not _SAME:
            _progress.choose(self._earlier_progress)
        _set(self._earlier)

    def __repr__(self) -> str:
        given = (f"{name}={text!r}" for name, text in _options.settings.items() if text)
        return f"riffle.configure({', '.join(given)})"


def configure(
    *,
    device: str | None | _Unchanged = _SAME,
    memory: int | str | None | _Unchanged = _SAME,
    device_memory: int | str | None | _Unchanged = _SAME,
    threads: int | None | _Unchanged = _SAME,
    scratch: _Path | None | _Unchanged = _SAME,
    checkpoint: _Path | None | _Unchanged = _SAME,
    checkpoint_every: float | None | _Unchanged = _SAME,
    overwrite: bool | None | _Unchanged = _SAME,
    no_sync: bool | None | _Unchanged = _SAME,
    limit_rows: int | None | _Unchanged = _SAME,
    batch_rows: int | None | _Unchanged = _SAME,
    collectives: Literal["auto", "nccl", "mpi"] | None | _Unchanged = _SAME,
    timeout: float | None | _Unchanged = _SAME,
    tune: Mapping[str, int] | str | None | _Unchanged = _SAME,
    report: _Path | None | _Unchanged = _SAME,
    trace: _Path | None | _Unchanged = _SAME,
    progress: _progress.Setting | _Unchanged = _SAME,
    comm: "Intracomm | None | _Unchanged" = _SAME,
    alone: bool | None | _Unchanged = _SAME,
) -> Configuration:
    """Sets the options of `riffle run` for the whole process, or for a `with` block.

    None gives an option its default, which a variable such as RIFFLE_MEMORY may set. No option but
    `limit_rows` changes a result.

    Args:
        device: "cpu", "cuda" or "cuda:1"; or "auto", which takes a GPU if every rank has one.
        memory: The budget of host memory for each rank, in bytes or as in "4G".
        device_memory: The budget of GPU memory.
        threads: Threads for each rank.
        scratch: The folder for rows that do not fit in the budget.
        checkpoint: A folder in which progress is saved, and from which a rerun resumes.
        checkpoint_every: Seconds between those saves.
        overwrite: Whether outputs replace files that exist.
        no_sync: Whether to skip the fsync of outputs.
        limit_rows: For a trial, read only so many rows of each input file.
        batch_rows: Rows that a rank takes at a time.
        collectives: How ranks combine their results.
        timeout: Seconds for which a rank may be silent, or keep the others waiting.
        tune: Settings of the GPU's kernels.
        report: A file for the report of `run`.
        trace: A file for the timeline of `run`.
        progress: Whether long computations show a bar, or lines in a log. A function is called
            instead, with a `Progress`, on every rank. It may raise to stop the computation.
        comm: The ranks that compute together, as an mpi4py communicator. All of them must give
            it. By default they are all that `mpirun` or `srun` started.
        alone: Whether this process computes by itself, whatever launched it.
    """
    given = {name: value for name, value in locals().items() if value is not _SAME}
    if not (progress is _SAME or isinstance(progress, bool | None) or callable(progress)):
        raise TypeError(f"progress must be True, False or a function, not {progress!r}")
    texts = {name: _text_of(name, value) for name, value in given.items() if name in _options.NAMES}
    return Configuration(texts, _choice_of(comm, alone), progress)
