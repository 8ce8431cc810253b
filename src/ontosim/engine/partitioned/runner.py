"""Running a partitioned job: find the missing parts, compute them on threads or Dask, and store them."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from ontosim import __version__
from ontosim._core.cache import compute_hash, hash_source_content
from ontosim._core.files import PathLike
from ontosim._core.progress import track_progress
from ontosim._core.threads import get_thread_count
from ontosim.engine.partitioned import job as parts
from ontosim.engine.partitioned.job import Job, PartBuilder, Section, Workers
from ontosim.engine.partitioned.manifest import CODE_KEY, VERSION_KEY, Manifest, OutputDirectory, lock_output_directory
from ontosim.engine.partitioned.part_file import Part, Span
from ontosim.engine.top_k import check_cutoff
from ontosim.errors import OptionError, emit_warning

_WORKER_POLL_SECONDS = 2


def write_parts(
    directory: PathLike, sections: Sequence[Section], k: int | None, min_score: float | None, scheduler: str | None
) -> Manifest:
    k, min_score = check_cutoff(k, min_score)
    made_from = _collect_provenance(sections) | {"top k": str(k), "min score": str(min_score)}
    job = Job(sections, k, min_score, parts.SIZES, compute_hash(sorted(made_from.items()))[:32])
    if not (row_count := sum(block.stop - block.start for block in job.iter_blocks())):
        raise OptionError("There are no pairs to score: rows and columns must each have a non-empty element.")
    methods = [section.method for section in sections]
    manifest = Manifest(method=methods, rows=row_count, made_from=made_from, fingerprint=job.fingerprint)
    with lock_output_directory(Path(directory).expanduser(), manifest) as output:
        if output.is_from_other_version:
            emit_warning(
                f"{directory} is complete already, so nothing is recomputed. Its scores are those of ontosim "
                f"{output.manifest.made_from[VERSION_KEY]}, whose code differs: {' / '.join(output.manifest.method)}."
            )
        elif missing := _find_missing_spans(job, output.parts):
            missing_count = sum(span.stop - span.start for span in missing)
            if not output.is_new:
                emit_warning(f"Resuming in {directory}: {row_count - missing_count:,} of {row_count:,} rows are done.")
            with _open_thread_workers(job) if scheduler is None else _open_cluster_workers(job, scheduler) as workers:
                output.mark_incomplete()
                for _ in track_progress(_store_parts(missing, workers, output), missing_count, "Writing parts"):
                    pass
        else:
            emit_warning(f"{directory} is complete already, so nothing is recomputed.")
        output.mark_complete()
    if tie_count := sum(part.cut_ties for part in output.parts):
        emit_warning(f"The cutoff k={k} falls inside a tie in {tie_count:,} of the rows. Ties are broken by id.")
    return output.manifest


def _collect_provenance(sections: Sequence[Section]) -> dict[str, str]:
    provenance: dict[str, list[str]] = {}
    for section in sections:
        axes = compute_hash(section.rows.indices, section.columns.indices, section.self_columns)[:16]
        for name, value in {**section.provenance, "rows and columns": axes}.items():
            provenance.setdefault(name, []).append(value)
    joined = {name: "; ".join(dict.fromkeys(values)) for name, values in provenance.items()}
    return {
        VERSION_KEY: __version__,
        CODE_KEY: hash_source_content(),
        "part sizes": " ".join(map(str, parts.SIZES)),
    } | joined


def _find_missing_spans(job: Job, existing_parts: Sequence[Part]) -> list[Span]:
    """Return the row ranges of each block that no existing part covers."""
    queue, gaps = deque(sorted(part.span for part in existing_parts)), []
    for section, row, stop in job.iter_blocks():
        while queue and queue[0][:2] < (section, stop):
            gaps.append(Span(section, row, queue[0].start))
            row = queue.popleft().stop
        gaps.append(Span(section, row, stop))
    return [gap for gap in gaps if gap.start < gap.stop]


def _store_parts(missing: Sequence[Span], workers: Workers, output: OutputDirectory) -> Iterator[int]:
    """Yield each stored row index. Few parts are in flight, so a slow disk cannot exhaust memory."""
    queue = deque(missing)
    running: dict[Future[tuple[Part, bytes]], Span] = {}
    while queue or running:
        for _ in range(min(len(queue), 2 * max(1, workers.count_threads()) - len(running))):
            span = queue.popleft()
            running[workers.submit(span)] = span
        for future in wait(running, _WORKER_POLL_SECONDS, FIRST_COMPLETED).done:
            span, (part, content) = running.pop(future), future.result()
            output.add_part(part, content)
            if part.span.stop < span.stop:
                queue.appendleft(span._replace(start=part.span.stop))
            yield from range(part.span.start, part.span.stop)


@contextmanager
def _open_thread_workers(job: Job) -> Iterator[Workers]:
    executor, build_part = ThreadPoolExecutor(get_thread_count()), PartBuilder(job)
    try:
        yield Workers(lambda span: executor.submit(build_part, span), get_thread_count)
    finally:
        executor.shutdown(cancel_futures=True)


def _open_cluster_workers(job: Job, address: str) -> AbstractContextManager[Workers]:
    try:
        from ontosim.engine.partitioned.dask import open_dask_workers
    except ImportError as error:
        raise OptionError(
            f"scheduler requires the extra ontosim[dask], which is not installed ({error}). "
            "In ontosim's source directory, run pip install '.[dask]'."
        ) from error
    return open_dask_workers(job, address)
