"""An all-by-all run, written to disk."""

from harness import REPORT_VARIABLE, VENV, Job, Workload, make_job_command
from inputs import HPO, HPO_RELEASE, OMIM_ANNOTATIONS, get_input_name, read_annotated_terms

from workloads.concepts import load_hpo3_terms

# Half of a matrix of this size is 20 million pairs.
PEER_MATRIX_SIZE = 6_324

# The harness clears the report directory before each run, so no run resumes.
OUR_COMMAND = (
    f'exec "$0" matrix {get_input_name(HPO)} --annotations {get_input_name(OMIM_ANNOTATIONS)} -m lin --min-score 0.5 '
    f'-o "${REPORT_VARIABLE}/pairs/"'
)


def make_hpo3_all_pairs_job() -> Job:
    terms_by_id = load_hpo3_terms()

    def score(ids: list[str]) -> None:
        terms = [terms_by_id[term_id] for term_id in ids]
        for start, term in enumerate(terms):
            term.similarity_scores(terms[start:], kind="omim", method="lin")

    return Job(score, lambda seed: (read_annotated_terms(OMIM_ANNOTATIONS)[:PEER_MATRIX_SIZE],))


WORKLOADS = [
    Workload(
        name="hpo-all-pairs",
        title="All 362 million pairs of HPO terms, Lin of 0.5 or more to Parquet, process start to exit",
        peer_name="hpo3, 20 million pairs, loaded beforehand and with no output",
        ours=["sh", "-c", OUR_COMMAND, VENV / "bin" / "ontosim"],
        peer=make_job_command(make_hpo3_all_pairs_job),
        target=1,
        files=[*HPO_RELEASE, OMIM_ANNOTATIONS],
    )
]
