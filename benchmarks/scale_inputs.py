"""Write an ontology and the inputs that go with it: `scale_inputs.py DIRECTORY (SIZE | FILE.obo)`."""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from harness import reset_directory
from inputs import parse_obo_terms
from scale_features import CONCEPTS_PER_ENTITY, FACTS_FILE, ONTOLOGY, PATIENTS, ROWS, count_operations, get_list_length
from synthetic import write_ontology

LABELED_COUNT = 500
TERMS_PER_ENTITY = 15
OPERATIONS_PER_SERVICE = 20


class Terms:
    """Ids, labels and one parent of each term."""

    def __init__(self, path: Path) -> None:
        self.label, self.parent, self.children = {}, {}, defaultdict(list)
        for tags in parse_obo_terms(path):
            self.label[tags["id"]] = tags.get("name", tags["id"])
            if "is_a" in tags:
                self.parent[tags["id"]] = tags["is_a"].split()[0]
                self.children[self.parent[tags["id"]]].append(tags["id"])
        self.ids = list(self.label)
        self.rng = random.Random(0)

    def sample(self, count: int) -> list[str]:
        return self.rng.sample(self.ids, min(count, len(self.ids)))

    def sample_nearby(self, term: str) -> str:
        for _ in range(self.rng.randint(1, 3)):
            term = self.parent.get(term, term)
        for _ in range(self.rng.randint(1, 3)):
            term = self.rng.choice(self.children.get(term, [term]))
        return term

    def sample_related(self, count: int) -> list[str]:
        """Distinct terms that lie in groups, as those of a disease or an enrichment do."""
        centers = self.sample(count // 5 + 1)
        selected = dict.fromkeys(self.sample_nearby(self.rng.choice(centers)) for _ in range(count))
        return list(selected | dict.fromkeys(self.sample(count)))[:count]

    def compute_depth(self, term: str) -> int:
        seen = {term}
        while (term := self.parent.get(term, term)) not in seen:
            seen.add(term)
        return len(seen)


def write_rows(path: Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(header.replace(" ", "\t") + "\n")
        file.writelines("\t".join(map(str, row)) + "\n" for row in rows)


def generate_reworded_stanzas(terms: Terms) -> Iterator[str]:
    """An ontology to match: the same tree under other ids, with half of its labels changed."""
    rng = terms.rng
    number = {term: index for index, term in enumerate(terms.sample(len(terms.ids)))}
    for term, label in terms.label.items():
        words, change = label.split(), rng.random()
        if change < 0.2:
            rng.shuffle(words)
        elif change < 0.5:
            words[rng.randrange(len(words))] = terms.label[rng.choice(terms.ids)].split()[0]
        yield f"\n[Term]\nid: OTHER:{number[term]}\nname: {' '.join(words)}\n"
        if terms.parent.get(term) in number:
            yield f"is_a: OTHER:{number[terms.parent[term]]}\n"


def generate_tool(terms: Terms, number: int) -> dict[str, object]:
    subject, *inputs = (terms.label[term] for term in terms.sample_related(4))
    verb = terms.rng.choice(("get", "list", "create", "update", "delete", "search"))
    return {
        "name": f"{verb}_{'_'.join(subject.split()[:3])}_{number}",
        "description": f"{verb} the {subject} of a {inputs[0]}",
        "inputSchema": {"type": "object", "properties": {name: {"type": "string"} for name in inputs}},
    }


def write_inputs(directory: Path, source: str) -> None:
    reset_directory(directory)
    if source.isdigit():
        write_ontology(directory / ONTOLOGY, int(source))
    else:
        (directory / ONTOLOGY).symlink_to(Path(source).resolve())
    terms = Terms(directory / ONTOLOGY)
    size, rng = len(terms.ids), terms.rng

    (directory / "rows.txt").write_text("\n".join(terms.sample(ROWS)))
    (directory / "tenth.txt").write_text("\n".join(terms.sample(size // 10)))
    pairs = zip(terms.sample(size), terms.sample(size), strict=True)
    write_rows(directory / "pairs.tsv", "subject_id object_id", pairs)
    relevant = ((query, terms.sample_nearby(query)) for query in terms.sample(PATIENTS) for _ in range(5))
    write_rows(directory / "judgements.tsv", "subject_id object_id", (p for p in relevant if p[0] != p[1]))
    values = ((term, round(terms.compute_depth(term) + rng.gauss(0, 1), 2)) for term in terms.sample(LABELED_COUNT))
    write_rows(directory / "labels.tsv", "concept_id value", values)
    enriched = ((term, f"{10 ** -rng.uniform(2, 12):.3g}") for term in terms.sample_related(get_list_length(size)))
    write_rows(directory / "enriched.tsv", "id p.adjust", enriched)
    for name, count in (
        ("annotations", size // CONCEPTS_PER_ENTITY),
        ("patients", PATIENTS),
        ("cohort", get_list_length(size)),
    ):
        sets = [(f"{name[0]}:{n}", term) for n in range(count) for term in terms.sample_related(TERMS_PER_ENTITY)]
        write_rows(directory / f"{name}.tsv", "entity_id concept_id", sets)
        if name == "annotations":  # Entities that share some parents, so that terms are enriched.
            by_parent = sorted(sets, key=lambda row: terms.parent.get(row[1], ""))[len(sets) // 2 :]
            (directory / "gene-list.txt").write_text("\n".join([*dict.fromkeys(row[0] for row in by_parent)][:ROWS]))
    texts = (" ".join(reversed(terms.label[term].split()))[:-1] for term in terms.sample(ROWS))
    (directory / "texts.txt").write_text("\n".join(["text", *texts]))
    with (directory / "other.obo").open("w", encoding="utf-8") as file:
        file.writelines(["format-version: 1.2\nontology: other\n", *generate_reworded_stanzas(terms)])
    (directory / "services").mkdir()
    for first in range(0, count_operations(size), OPERATIONS_PER_SERVICE):
        tools = [generate_tool(terms, first + offset) for offset in range(OPERATIONS_PER_SERVICE)]
        (directory / "services" / f"service{first}.json").write_text(json.dumps({"tools": tools}))

    a, b = terms.sample(2)
    # Written last, so it also marks the directory as complete.
    (directory / FACTS_FILE).write_text(json.dumps({"size": size, "a": a, "b": b, "text": terms.label[a][:-1]}))


if __name__ == "__main__":
    write_inputs(Path(sys.argv[1]), sys.argv[2])
