"""The accuracy of ontology matching where many concepts have no counterpart.

    python benchmarks/partial_overlap.py DATA_DIRECTORY [ONTOLOGY ...] [--definitions]

Each ontology is split in two. Both sides keep the inner concepts, and each leaf goes to one side or to both, so leaves
with no counterpart have siblings with none. The sides have only labels and parents, under new ids. In the target, a
third of the concepts that have an exact synonym are labelled with it, so some true matches have different names.
With --definitions, both sides also keep their definitions, which siblings often word alike.
"""

import argparse
import json
import random
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

from alignments import print_table

import ontosim
from ontosim.ontology.mappings import EXACT, NEEDS_REVIEW, Mapping

ONTOLOGIES = {
    "GO": "go/go-2026-06.obo.gz",
    "HPO": "hpo/hp.obo.gz",
    "CL": "owl/cl-edit.ofn",
    "PATO": "owl/pato.obo",
    "DOID": "oaei/doid-ordo/source.owl.gz",
    "UAT": "skos/uat.rdf",
    "Shopify": "taxonomies/shopify.tsv.gz",
    # No constant was tuned on the rest.
    "MEDIC": "grounding/medic.obo.gz",
    "WordNet": "wordnet/wordnet-nouns.obo.gz",
    "GALEN": "owl/galen.owl",
    "Google": "taxonomies/google.tsv.gz",
}
RENAMED_FRACTION = 1 / 3


def write_sides(ontology: ontosim.Ontology, directory: Path, has_definitions: bool = False) -> tuple[Path, Path, int]:
    """Return the paths of the source and the target, and the number of concepts that they share."""
    generator, parents = random.Random(0), ontology.taxonomy.parents
    inner = set(parents.indices.tolist())
    stanzas, shared_count = {"A": [], "B": []}, 0
    synonyms, scopes = ontology.facts("synonym"), ontology.synonym_details()[0]
    rows = list(zip(synonyms.entity_indices.tolist(), synonyms.texts, scopes, strict=True))
    generator.shuffle(rows)
    exact_synonyms = {index: text for index, text, scope in rows if scope == "EXACT"}
    for index, label in enumerate(ontology.labels[: len(ontology)]):
        sides = "AB" if index in inner else generator.choice(["A", "B", "AB"])
        target_label = exact_synonyms.get(index, label) if generator.random() < RENAMED_FRACTION else label
        shared_count += sides == "AB"
        for side in sides:
            lines = ["[Term]", f"id: {side}:{index}", f"name: {label if side == 'A' else target_label}"]
            if has_definitions and (definition := ontology.definitions[index]):
                lines.append(f"def: {json.dumps(definition, ensure_ascii=False)} []")
            stanzas[side] += [*lines, *(f"is_a: {side}:{parent}" for parent in parents.get_row(index).tolist()), ""]
    for side, lines in stanzas.items():
        (directory / f"{side}.obo").write_text("\n".join(lines), encoding="utf-8")
    return directory / "A.obo", directory / "B.obo", shared_count


def is_correct(mapping: Mapping) -> bool:
    return mapping.subject.rpartition("_")[2] == mapping.object.rpartition("_")[2]


def report_outcomes(data: Path, names: list[str], has_definitions: bool) -> Iterator[list]:
    yield ["Ontology", "Shared", "Right", "Wrong", "Right, not marked for review", "Wrong, not marked"]
    for name in names:
        with tempfile.TemporaryDirectory() as directory:
            ontology = ontosim.load(data / ONTOLOGIES[name], imports=False)
            *paths, shared_count = write_sides(ontology, Path(directory), has_definitions)
            alignment = ontosim.match(*(ontosim.load(path, cache=False) for path in paths))
        exact = [mapping for mapping in alignment.mappings if mapping.predicate == EXACT]
        unmarked = [mapping for mapping in exact if mapping.extra[NEEDS_REVIEW] == "false"]
        counts = [list(map(is_correct, rows)).count(outcome) for rows in (exact, unmarked) for outcome in (True, False)]
        yield [name, *(f"{count:,}" for count in (shared_count, *counts))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", metavar="ONTOLOGY", choices=ONTOLOGIES)
    parser.add_argument("--definitions", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ontosim.OntosimWarning)
    print_table(report_outcomes(arguments.data, arguments.names or list(ONTOLOGIES), arguments.definitions))


if __name__ == "__main__":
    main()
