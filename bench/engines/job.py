"""A model with its data, as the R driver wrote them (see lib/exchange.R)."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The timed call. It returns a log-likelihood, posteriors, a path counted from 0, or the
# transition matrix that EM reaches.
Runner = Callable[[], Any]


@dataclass(frozen=True)
class Job:
    family: str
    initial: NDArray[np.float64]
    transition: NDArray[np.float64]
    emission: dict[str, NDArray[np.float64]]
    lengths: NDArray[np.int64]
    y: NDArray[Any]  # one row per step; symbols count from 0
    compared_rows: NDArray[np.int64]
    em_iterations: int


def read_job(folder: Path, index: str) -> Job:
    fields = json.loads((folder / f"{index}.json").read_text())
    [family] = fields["family"]
    y: NDArray[Any] = np.fromfile(folder / f"{index}.data").reshape(sum(fields["lengths"]), -1)
    if family == "categorical":
        y = y.astype(np.int64) - 1
    elif family == "poisson":
        y = y.astype(np.int64)
    return Job(
        family=family,
        initial=np.array(fields["initial"], float),
        transition=np.array(fields["transition"], float),
        emission={name: np.array(value, float) for name, value in fields["emission"].items()},
        lengths=np.array(fields["lengths"]),
        y=y,
        compared_rows=np.array(fields["compared_rows"]),
        em_iterations=fields["em_iterations"][0],
    )
