"""x[index] = value in jobs, and what the views of x then show. NumPy is the judge."""

import numpy as np
import pytest

from random_assignments import Program


def run_programs(riffle, programs, *options, **settings):
    riffle.write("in.h5", none=0, **{name: x for p in programs for name, x in p.given.items()})
    lines = ["src, out = open('in.h5'), create('out.h5')"]
    for program in programs:
        lines += [*program.lines, *(f"out['{name}'] = {name}" for name in program.names)]
    return riffle.run("\n".join(lines), "--overwrite", *options, **settings)


def check_programs(result, programs):
    found = result.ok().datasets()
    for program in programs:
        for name in program.names:
            np.testing.assert_array_equal(
                found[f"/{name}"], program.variables[name], "\n".join(program.lines), strict=True
            )
