"""Usage: worker.py RUNNER ENGINE FOLDER

Times one Python package on the cells of its plan (see lib/exchange.R).
"""

import csv
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from job import Job, Runner, read_job
from threadpoolctl import threadpool_info

BUDGET_SECONDS = 0.15
MIN_RUNS = 3
MAX_SECONDS = 1.0


def load_package(name: str) -> Callable[[Job, str], Runner]:
    """Imports one package only, so that the other's threads do not disturb it."""
    if name == "dynamax":
        from dynamax_runner import dynamax_runner

        return dynamax_runner
    from hmmlearn_runner import hmmlearn_runner

    return partial(hmmlearn_runner, implementation="log" if name == "hmmlearn_log" else "scaling")


def best_time(run: Runner, too_slow: float) -> tuple[float, Any]:
    """The best time and the value. A call slower than `too_slow` is not repeated."""
    times: list[float] = []
    while True:
        start = perf_counter()
        value = run()
        times.append(perf_counter() - start)
        has_enough = len(times) >= MIN_RUNS and sum(times) > BUDGET_SECONDS
        if has_enough or sum(times) > MAX_SECONDS or min(times) > too_slow:
            return min(times), value


def time_cell(job: Job, run: Runner, cell: dict[str, str], answer_file: Path) -> float:
    operation = cell["operation"]
    count = job.em_iterations if operation == "em" else 1
    seconds, value = best_time(run, too_slow=1.5 * float(cell["to_beat"]) * count)
    answer = np.asarray(value, float)
    if operation == "smooth":
        answer = answer.reshape(len(job.y), -1)[job.compared_rows]
    elif operation == "decode":
        answer = answer + 1
    answer.tofile(answer_file)
    return seconds / count


def describe(package: str) -> str:
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    return f"{version(package)} (BLAS kernel: {', '.join(sorted(kernels)) or 'unknown'})"


def main(name: str, engine: str, folder: Path) -> None:
    make_runner = load_package(name)
    plan = csv.DictReader((folder / f"{engine}.plan.csv").read_text().splitlines())
    with (folder / f"{engine}.times.csv").open("w", newline="") as file:
        times = csv.writer(file)
        times.writerow(["job", "operation", "seconds", "status"])
        for index, cells in groupby(plan, lambda cell: cell["job"]):
            job = read_job(folder, index)
            for cell in cells:
                operation = cell["operation"]
                answer_file = folder / f"{engine}.{index}.{operation}"
                try:
                    seconds = time_cell(job, make_runner(job, operation), cell, answer_file)
                    times.writerow([index, operation, seconds, "ok"])
                except (ValueError, RuntimeError, MemoryError) as error:
                    times.writerow([index, operation, "NA", " ".join(repr(error).split())])
    (folder / f"{engine}.version").write_text(describe(name.removesuffix("_log")) + "\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
