"""Command prefixes that change the surroundings in which riffle runs."""

import os
import subprocess

import pytest

# Root may read and write anything until it gives these up.
AS_PLAIN_USER = (
    ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
)


def in_shell(script):
    """In the script, "$@" is riffle's command line."""
    return ["bash", "-c", script, "bash"]


def after(setup):
    return in_shell(f'{setup} && exec "$@"')


def with_private_mounts(wrapper):
    """Nobody else sees what the wrapper mounts. Skips the test where that cannot be had."""
    private = ["unshare", "--map-root-user", "--mount"]
    trial = [*private, "mount", "-t", "tmpfs", "tmpfs", "/tmp"]
    if subprocess.run(trial, capture_output=True, check=False).returncode:
        pytest.skip("this system allows no private mounts")
    return [*private, *wrapper]
