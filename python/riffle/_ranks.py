"""Which processes compute together: those of the launch, those of a communicator, or this alone."""

import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

# The ranks of a context, as their numbers in MPI_COMM_WORLD. Riffle works on a duplicate of a
# communicator, so one context serves all that have the same members, and outlasts them.
Members = tuple[int, ...]
ALONE: Members = ()
UNJOINED: Members = (-1,)  # those of a launch that MPI could not join

_is_forked = False


def members_of(comm: "Intracomm") -> Members:
    mpi = sys.modules.get("mpi4py.MPI")
    if not mpi or not isinstance(comm, mpi.Intracomm):
        raise TypeError(f"comm must be an mpi4py intracommunicator, not {type(comm).__name__}")
    if not mpi.Is_initialized() or mpi.Is_finalized():
        raise RuntimeError("comm can be used only between MPI.Init() and MPI.Finalize()")
    if comm == mpi.COMM_NULL:
        raise ValueError("comm is COMM_NULL: it has been freed, or this rank is not in it")
    if _is_forked:
        raise RuntimeError("the child of a fork cannot use its parent's communicator")
    if comm.Get_size() == 1:
        return ALONE
    own, world = comm.Get_group(), mpi.COMM_WORLD.Get_group()
    members = tuple(mpi.Group.Translate_ranks(own, range(comm.Get_size()), world))
    own.Free()
    world.Free()
    return members


def is_world(members: Members) -> bool:
    return members == tuple(range(sys.modules["mpi4py.MPI"].COMM_WORLD.Get_size()))


def is_alone_by_default() -> bool:
    """The library tells other children of a task by their parents, which may have gone."""
    multiprocessing = sys.modules.get("multiprocessing")
    if _is_forked or (multiprocessing and multiprocessing.parent_process()):
        return True
    text = os.environ.get("RIFFLE_ALONE") or "0"
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError(f"RIFFLE_ALONE takes 1 or 0, not {text!r}")
    return text.lower() in ("1", "true", "yes", "on")


def _note_fork() -> None:
    global _is_forked
    _is_forked = True


os.register_at_fork(after_in_child=_note_fork)
