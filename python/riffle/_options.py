"""The engine's options: what the program has set, and else what the environment says."""

import os
from collections.abc import Iterable, Mapping

from riffle import _checkpoints, _native

NAMES = (
    "device",
    "collectives",
    "threads",
    "memory",
    "device_memory",
    "batch_rows",
    "tune",
    "scratch",
    "limit_rows",
    "overwrite",
    "no_sync",
    "checkpoint",
    "checkpoint_every",
    "timeout",
    "report",
    "trace",
)

# The texts that configure() has given. None leaves an option to the environment.
settings: dict[str, str | None] = dict.fromkeys(NAMES)
# Rank 0's variables, since launchers do not give all of theirs to other hosts.
_inherited: dict[str, str] = {}


def inherit(variables: Iterable[str]) -> None:
    """Each is "NAME=value". They stand in for those that this rank lacks."""
    for variable in variables:
        name, _, text = variable.partition("=")
        if name not in os.environ:
            _inherited[name] = text


def apply(context: _native.Context, texts: Mapping[str, str | None]) -> None:
    for name, text in texts.items():
        option, source = name.replace("_", "-"), name
        if text is None:
            source = f"RIFFLE_{name.upper()}"
            text = os.environ.get(source) or _inherited.get(source) or None
        if name == "tune":  # its settings would add to the earlier ones
            context.set_option(option, None, source)
        if name == "checkpoint":
            _checkpoints.apply(context, text, source)
        else:
            context.set_option(option, text, source)
