"""Clustering a whole ontology, and enrichment with themes."""

import random

from harness import VENV, Job, Workload, make_job_command, make_script_command
from inputs import get_input_name, iter_live_terms

GO_BASIC = "go/go-basic-2021-12.obo.gz"
LINKAGE_TERM_COUNT = 8_000
CLUSTER_COUNT = 55  # GO's top branches

ENRICHMENT_FILES = ["go/go-2019-01.obo.gz", "go/goa_human-2019-01.gaf.gz", "go/three-programs.txt"]
GOATOOLS_SCRIPT = """
import sys
from goatools.go_enrichment import GOEnrichmentStudy
from goatools.obo_parser import GODag

dag = GODag(sys.argv[1], optional_attrs={"relationship"})
terms = {}
for line in open(sys.argv[2]):  # Faster than goatools' own GafReader.
    if not line.startswith("!"):
        _, _, symbol, qualifier, term, _, evidence, _ = line.split("\\t", 7)
        if "NOT" not in qualifier and evidence != "ND" and term in dag:
            terms.setdefault(symbol, set()).add(term)
study = GOEnrichmentStudy(set(terms), terms, dag, relationships={"part_of"}, methods=["fdr_bh"])
genes = set(open(sys.argv[3]).read().split()) & terms.keys()
study.wr_tsv("goatools.tsv", study.run_study(genes, keep_if=lambda record: record.p_fdr_bh < 0.05))
"""


def prepare_ontosim_field() -> Job:
    import ontosim

    def load_ontology(seed: int) -> tuple[ontosim.Ontology]:
        # Reload for each call, so that nothing is cached from the previous one.
        return (ontosim.load(get_input_name(GO_BASIC), relations=["is_a"], cache=False),)

    return Job(lambda go: ontosim.cluster(go, k=CLUSTER_COUNT), load_ontology)


def prepare_scipy_linkage() -> Job:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    import ontosim

    # SciPy has no semantic similarity, so it uses ontosim's matrix.
    lin = ontosim.measure("lin", ontosim.load(get_input_name(GO_BASIC), relations=["is_a"]))
    ids = [term["id"] for term in iter_live_terms(GO_BASIC)]

    def cluster_terms(terms: list[str]) -> object:
        distances = 1 - squareform(lin.matrix(terms).values, checks=False)
        return fcluster(linkage(distances, "average"), CLUSTER_COUNT, "maxclust")

    return Job(cluster_terms, lambda seed: (random.Random(seed).sample(ids, LINKAGE_TERM_COUNT),))


ONTOLOGY, ANNOTATIONS, GENES = map(get_input_name, ENRICHMENT_FILES)
WORKLOADS = [
    Workload(
        name="go-clusters",
        title="Cluster all of GO",
        peer_name="SciPy, average linkage on Lin for 8,000 terms",
        ours=make_job_command(prepare_ontosim_field),
        peer=make_job_command(prepare_scipy_linkage),
        target=3,
        files=[GO_BASIC],
    ),
    Workload(
        name="enrich",
        title="Enrich 300 genes in GO, with themes, whole process, nothing cached",
        peer_name="goatools, without themes",
        ours=[VENV / "bin" / "ontosim", "enrich", ONTOLOGY, "--annotations", ANNOTATIONS, "--entities", GENES],
        peer=[*make_script_command(GOATOOLS_SCRIPT), ONTOLOGY, ANNOTATIONS, GENES],
        target=5,
        files=ENRICHMENT_FILES,
        empty_cache=True,
    ),
]
