"""Runs differing.c."""

import pytest

from harness import BUILD


@pytest.mark.quick
@pytest.mark.parametrize("first", ["frees", "finalizes"])
def test_ranks_that_differ(riffle, first):
    result = riffle.command("mpi", first, program=BUILD / "tests/api/differing", ranks=3).ok()
    assert result.stdout + result.stderr == ""
