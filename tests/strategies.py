"""Small random or literal ontologies that both ontosim and the naive reference implementation load."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import naive
from hypothesis import strategies as st

from ontosim.formats.ontologies.loading import load

OTHER_RELATIONS = ("part_of", "regulates", "occurs_in")


@dataclass
class OntologySpec:
    """`links` are (child, relation, parent). `relations` is the option of `load`."""

    concepts: list
    links: list
    equivalents: list = field(default_factory=list)
    namespaces: dict = field(default_factory=dict)
    relations: list | None = None
    annotations: dict | None = None

    def to_obo(self):
        lines = ["format-version: 1.4"]
        for concept in self.concepts:
            lines += ["", "[Term]", f"id: {concept}", f"name: term {concept}"]
            if concept in self.namespaces:
                lines.append(f"namespace: {self.namespaces[concept]}")
            lines += [f"equivalent_to: {b}" for a, b in self.equivalents if a == concept]
            lines += [
                f"is_a: {b}" if relation == "is_a" else f"relationship: {relation} {b}"
                for a, relation, b in self.links
                if a == concept
            ]
        for relation in OTHER_RELATIONS:
            lines += ["", "[Typedef]", f"id: {relation}"]
        return "\n".join([*lines, ""])

    def load(self):
        return load_text(self.to_obo(), relations=self.relations)

    def to_naive(self):
        equivalence_edges = [(a, "is_a", b) for pair in self.equivalents for a, b in (pair, pair[::-1])]
        links = self.links + equivalence_edges
        return naive.Model(self.concepts, links, self.namespaces, self.relations, self.annotations)


def load_text(text, name="test.obo", **options):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, name)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(path, cache=False, **options)


def parse_hierarchy(edges, **options):
    """Parse edges such as "B<A C<A" (is_a) and "D<part_of<A" (another relation)."""
    parts = [edge.split("<") for edge in edges.split()]
    links = [(part[0], part[1] if part[2:] else "is_a", part[-1]) for part in parts if part[1:]]
    return OntologySpec(sorted({part[end] for part in parts for end in (0, -1)}), links, **options)


@st.composite
def generate_ontology_specs(draw, max_concepts=12):
    """Draw an ontology with multiple parents and roots, cycles, equivalents, aspects and optional
    annotations.
    """
    size = draw(st.integers(1, max_concepts))
    # Shuffled and unpadded, so that id order differs from both file order and topological order.
    concepts = draw(st.permutations([f"T:{number}" for number in range(size)]))
    concept = st.sampled_from(concepts)
    namespace_count = draw(st.sampled_from([0, 0, 1, 2, 3]))
    namespaces = {a: f"space{draw(st.integers(1, namespace_count))}" for a in concepts if namespace_count}

    def get_same_namespace(a, candidates=concepts):
        return [b for b in candidates if namespaces.get(a) == namespaces.get(b)]

    def draw_same_namespace_pairs():
        pair = concept.flatmap(lambda a: st.tuples(st.just(a), st.sampled_from(get_same_namespace(a))))
        return [draw(pair) for _ in range(draw(st.sampled_from([0, 0, 1, 2])))]

    links = []
    for position, a in enumerate(concepts):
        if earlier := get_same_namespace(a, concepts[:position])[::-1]:
            parent_count = draw(st.sampled_from([1, 1, 1, 2, 2, 3, 0]))
            links += [(a, "is_a", draw(st.sampled_from(earlier))) for _ in range(parent_count)]
    links += [(a, "is_a", b) for a, b in draw_same_namespace_pairs()]
    links += draw(st.lists(st.tuples(concept, st.sampled_from(OTHER_RELATIONS), concept), max_size=size))
    choices = [None, None, ["is_a"], ["is_a", "part_of"], ["is_a", *OTHER_RELATIONS], ["part_of"]]
    entities = st.dictionaries(st.sampled_from("abcdefgh"), st.lists(concept, min_size=1, max_size=3), min_size=1)
    return OntologySpec(
        concepts,
        links,
        draw_same_namespace_pairs(),
        namespaces,
        draw(st.sampled_from(choices)),
        draw(st.none() | entities),
    )
