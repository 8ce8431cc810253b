"""Each feature as a command and as Python calls, with the size of its job on an ontology of n concepts."""

import json
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import REPORT_VARIABLE, Job

ONTOLOGY = "ontology.obo"
FACTS_FILE = "facts.json"

ROWS = 200
PATIENTS = 100
CONCEPTS_PER_ENTITY = 4
# The default, and one measure for each other way of scoring.
FAMILIES = ("context", "wu_palmer", "lin", "jaccard", "wang", "dong", "learned", "service_concept")
# To keep a whole run short, only some features are timed above this many concepts, unless they are named.
LARGE = 200_000
TIMED_WHEN_LARGER = ("load", "load-cached", "info", "similar", "similar-lin", "cluster", "learn")


def get_list_length(n: int) -> int:
    """The length of an enrichment list. Its pairs grow as the ontology does."""
    return min(n, round(5 * math.sqrt(n)))


def count_operations(n: int) -> int:
    return n // 10


@dataclass(frozen=True)
class Feature:
    name: str
    job: str
    command: str | None  # may name {out}, the output directory, and the fields of the facts file
    call: Callable[[Session], Any]  # a table that it returns is written as TSV, which is timed
    size: Callable[[int], float] = lambda n: n
    loads: bool = False  # loading is timed in Python too
    empty_cache: bool = False


class Session:
    """The state of a Python session before the timed call."""

    def __init__(self, is_loaded: bool) -> None:
        import ontosim

        self.api = ontosim
        self.facts = json.loads(Path(FACTS_FILE).read_text())
        self.out = Path(os.environ[REPORT_VARIABLE])
        self.ontology = ontosim.load(ONTOLOGY) if is_loaded else None

    def measure(self, name: str = FAMILIES[0], annotations: Any = None) -> Any:
        return self.api.measure(name, self.ontology, annotations)

    def load_sets(self, name: str) -> Any:
        return self.api.load_annotations(f"{name}.tsv", self.ontology)


def read_cells(file: str) -> list[str]:
    return Path(file).read_text().split()


def load(s: Session) -> None:
    s.api.load(ONTOLOGY).resolve(s.facts["a"])


def summarize(s: Session) -> None:
    from ontosim.ontology.summary import summarise

    (s.out / "info.json").write_text(json.dumps(summarise(s.ontology).as_dict()))


def compare(s: Session) -> None:
    from ontosim.measures.registry import MEASURES

    for name in (name for name, spec in MEASURES.items() if spec.is_quick):
        print(s.measure(name).explain(s.facts["a"], s.facts["b"]))


def score_pairs(s: Session) -> Any:
    names = read_cells("pairs.tsv")
    subjects, objects = names[2::2], names[3::2]
    scores = s.measure().pairs(subjects, objects)
    return s.api.Table({"subject_id": subjects, "object_id": objects, "score": scores})


def find_similar_sets(s: Session) -> Any:
    entities = s.load_sets("annotations")
    profiles = s.api.set_measure("best_match_average", s.measure("lin", entities))
    return profiles.similar(s.load_sets("patients"), among=entities)


def cluster_themes(s: Session) -> Any:
    rows = read_cells("enriched.tsv")
    return s.api.cluster(s.ontology, dict(zip(rows[2::2], map(float, rows[3::2]), strict=True)))


def enrich(s: Session) -> Any:
    return s.api.enrich("gene-list.txt", s.load_sets("annotations"))


def cluster_entities(s: Session) -> Any:
    return s.api.cluster(s.ontology, entities=s.load_sets("cohort"))


def update_catalog(s: Session) -> Any:
    catalog = s.api.ServiceCatalogue("services")
    catalog.add([{"name": "send_mail", "description": "Send an email"}], service_id="mail")
    catalog.discover(text=s.facts["text"])
    catalog.remove("mail")
    return catalog.discover(text=s.facts["text"])


def make_similar_feature(measure: str) -> Feature:
    is_default = measure == FAMILIES[0]
    return Feature(
        "similar" if is_default else f"similar-{measure}",
        f"{ROWS} x n",
        f"similar {ONTOLOGY} --concepts rows.txt -m {measure}",
        lambda s: s.measure(measure).similar(read_cells("rows.txt")),
    )


def count_tenth_pairs(n: int) -> int:
    return (n // 10) ** 2


_RESOLVE = f"resolve {ONTOLOGY} {{a}}"
_ENTITIES = f"{PATIENTS} x n/{CONCEPTS_PER_ENTITY} sets"
_FEATURES = [
    Feature("load", "n", _RESOLVE, load, loads=True, empty_cache=True),
    Feature("load-cached", "n", _RESOLVE, load, loads=True),
    Feature("info", "n", f"info {ONTOLOGY}", summarize),
    Feature("find", "n", f"find {ONTOLOGY} {{text}}", lambda s: s.ontology.find(s.facts["text"])),
    Feature("compare", "n", f"compare {ONTOLOGY} {{a}} {{b}}", compare),
    Feature("pairs", "n pairs", f"compare {ONTOLOGY} --pairs pairs.tsv", score_pairs),
    *map(make_similar_feature, FAMILIES),
    Feature(
        "matrix-top-k",
        "n/10 x n/10",
        f"matrix {ONTOLOGY} --concepts tenth.txt --top-k 10",
        lambda s: s.measure().similar(read_cells("tenth.txt"), among=read_cells("tenth.txt")),
        count_tenth_pairs,
    ),
    Feature(
        "matrix-parts",
        "n/10 x n/10",
        f"matrix {ONTOLOGY} --concepts tenth.txt -m lin --min-score 0.5 -o {{out}}/parts/",
        lambda s: s.measure("lin").write_parts(s.out / "parts", read_cells("tenth.txt"), min_score=0.5),
        count_tenth_pairs,
    ),
    Feature(
        "sets",
        _ENTITIES,
        f"similar {ONTOLOGY} --annotations annotations.tsv --entities patients.tsv",
        find_similar_sets,
    ),
    Feature(
        "rank",
        _ENTITIES,
        f"rank {ONTOLOGY} --annotations annotations.tsv --queries patients.tsv",
        lambda s: s.api.rank(s.load_sets("patients"), s.load_sets("annotations")),
    ),
    Feature(
        "enrich",
        f"{ROWS} of n/{CONCEPTS_PER_ENTITY} sets",
        f"enrich {ONTOLOGY} --annotations annotations.tsv --entities gene-list.txt",
        enrich,
    ),
    Feature(
        "cluster-entities",
        "5√n x 5√n sets",
        f"cluster {ONTOLOGY} --entities cohort.tsv",
        cluster_entities,
        lambda n: get_list_length(n) ** 2,
    ),
    Feature(
        "ground",
        f"{ROWS} texts x n",
        f"ground {ONTOLOGY} --texts texts.txt",
        lambda s: s.api.ground(Path("texts.txt"), s.ontology),
    ),
    Feature("cluster", "n", f"cluster {ONTOLOGY}", lambda s: s.api.cluster(s.ontology)),
    Feature(
        "themes",
        "5√n x 5√n",
        f"cluster {ONTOLOGY} --concepts enriched.tsv",
        cluster_themes,
        lambda n: get_list_length(n) ** 2,
    ),
    Feature("learn", "n", f"learn {ONTOLOGY} --labels labels.tsv", lambda s: s.api.learn(s.ontology, "labels.tsv")),
    Feature(
        "evaluate",
        f"{PATIENTS} x n",
        f"evaluate {ONTOLOGY} --judgements judgements.tsv -m {FAMILIES[0]}",
        lambda s: s.api.evaluate(s.measure(), "judgements.tsv"),
    ),
    Feature(
        "match",
        "n + n",
        f"match {ONTOLOGY} other.obo",
        lambda s: s.api.match(s.ontology, "other.obo").save(s.out / "found.sssom.tsv"),
    ),
    Feature(
        "discover",
        "1 x n/10 operations",
        "discover services {text}",
        lambda s: s.api.discover("services", s.facts["text"]),
        count_operations,
        loads=True,
    ),
    Feature("catalog-update", "add and remove in n/10 operations", None, update_catalog, count_operations, loads=True),
]
FEATURES = {feature.name: feature for feature in _FEATURES}


def make_python_job(name: str) -> Job:
    feature = FEATURES[name]

    def call(session: Session) -> None:
        result = feature.call(session)
        if isinstance(result, session.api.Table):
            result.save(session.out / "result.tsv")

    return Job(call, lambda seed: (Session(is_loaded=not feature.loads),), seeds=[0])
