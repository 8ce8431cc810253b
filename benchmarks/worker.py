"""Time one Job in this process: `worker.py MODULE FUNCTION [ARGUMENT...]`."""

import importlib
import json
import os
import resource
import sys
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from harness import ANSWERS_FILE, FIGURES_FILE, PEER_REPORT_NAME, REPORT_VARIABLE, Job, Measurement, to_megabytes


def time_call(job: Job, seed: int) -> tuple[Any, Measurement]:
    inputs = job.draw(seed)
    start, cpu_start = time.perf_counter(), time.process_time()
    result = job.call(*inputs)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    peak_mb = to_megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return result, Measurement(seconds, peak_mb, cpu_seconds=cpu_seconds)


def main(module: str, function: str, *arguments: str) -> None:
    job = getattr(importlib.import_module(module), function)(*arguments)
    report = Path(os.environ[REPORT_VARIABLE])
    result, measurement = time_call(job, job.seeds[0])
    if job.answers:
        import numpy as np  # imported late, so that a library's own import of NumPy is timed

        np.asarray(job.answers(result), dtype=np.float64).tofile(report / ANSWERS_FILE)
    del result
    if len(job.seeds) > 1 and report.name != PEER_REPORT_NAME:
        measurement = replace(measurement, second_call_seconds=time_call(job, job.seeds[1])[1].seconds)
    (report / FIGURES_FILE).write_text(json.dumps(asdict(measurement)))


if __name__ == "__main__":
    main(*sys.argv[1:])
