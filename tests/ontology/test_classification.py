"""Classification checked against worked examples, a naive chase, and random finite models."""

import random
from itertools import product

import pytest
from hypothesis import given, settings, strategies as st

import ontosim
from ontosim.errors import OntosimWarning
from ontosim.ontology.axioms import OBO_IN_OWL, THING
from ontosim.ontology.builder.build import build_arrays
from ontosim.ontology.builder.consumer import consume_axioms
from ontosim.ontology.model import Ontology
from ontosim.ontology.summary import summarise

NAMES = "ABCDEF"
ROLES = "rs"
AND, OR, NOT = "ObjectIntersectionOf", "ObjectUnionOf", "ObjectComplementOf"
SOME, ONLY, VALUE = "ObjectSomeValuesFrom", "ObjectAllValuesFrom", "ObjectHasValue"
MIN, MAX, EXACT = "ObjectMinCardinality", "ObjectMaxCardinality", "ObjectExactCardinality"
SUB, EQUIVALENT = "SubClassOf", "EquivalentClasses"
SUB_ROLE, TRANSITIVE = "SubObjectPropertyOf", "TransitiveObjectProperty"
DOMAIN, RANGE, CHAIN = "ObjectPropertyDomain", "ObjectPropertyRange", "ObjectPropertyChain"
ONE = ("Literal", "1", "", "")


def build_ontology(axioms):
    declarations = [("Declaration", ("Class", name)) for name in NAMES]
    return Ontology(build_arrays(consume_axioms([*declarations, *axioms]), None, "en"))


def get_subsumptions(ontology):
    names = ontology.names
    return {
        (names[child], names[parent])
        for parent in range(len(ontology))
        for child in ontology.taxonomy.get_descendants(parent)
    }


def get_inferred_edges(ontology):
    children, parents = ontology.edges(["is_a"])
    edges = [ontology.names[c] + ontology.names[p] for c, p in zip(children, parents, strict=True)]
    return edges[len(edges) - ontology.header["findings"]["inferred_edges"] :]


@pytest.mark.parametrize(
    ("condition", "asserted", "background", "is_entailed"),
    [
        ((AND, "C", "D"), (AND, "C", "D"), [], True),
        ((AND, "C", "D"), "C", [], False),
        ((SOME, "r", "C"), (SOME, "s", "D"), [(SUB, "D", "C"), (SUB_ROLE, "s", "r")], True),
        ((SOME, "r", "C"), (SOME, "s", "C"), [(SUB_ROLE, "r", "s")], False),
        ((SOME, "r", "C"), (SOME, "r", (SOME, "r", "C")), [(TRANSITIVE, "r")], True),
        ((SOME, "r", "C"), (SOME, "r", (SOME, "r", "C")), [], False),
        ((SOME, "r", "C"), (SOME, "r", (SOME, "s", "C")), [(SUB_ROLE, (CHAIN, "r", "s"), "r")], True),
        ((SOME, "r", "C"), (SOME, "s", (SOME, "r", "C")), [(SUB_ROLE, (CHAIN, "r", "s"), "r")], False),
        ((SOME, "r", "C"), (SOME, "r", "D"), [(RANGE, "r", "C")], True),
        ((SOME, "r", "C"), (SOME, "r", "D"), [("InverseObjectProperties", "r", "s"), (DOMAIN, "s", "C")], True),
        ((SOME, "r", "C"), (SOME, "s", "C"), [("InverseObjectProperties", "r", "s")], False),
        ((SOME, "r", "C"), (VALUE, "r", "i"), [("ClassAssertion", "C", "i")], True),
        ((VALUE, "r", "i"), (VALUE, "r", "j"), [], False),
        ((SOME, "r", "C"), (VALUE, "r", "C"), [], False),
        (("DataHasValue", "p", ONE), ("DataHasValue", "p", ONE), [], True),
        (("DataHasValue", "p", ONE), ("DataHasValue", "p", ("Literal", "1", "en", "")), [], False),
        (("DataMinCardinality", 1, "p"), ("DataHasValue", "p", ONE), [], True),
        ((MIN, 2, "r"), (EXACT, 3, "r", "C"), [], True),
        ((MIN, 2, "r"), (SOME, "r", "C"), [], False),
        ((SOME, "r", "C"), (MIN, 0, "r", "C"), [], False),
        ((EXACT, 1, "r"), (SOME, "r", "C"), [("FunctionalObjectProperty", "r")], True),
        ((ONLY, "r", "C"), (ONLY, "r", (OR, "D", "E")), [(SUB, "D", "C"), (SUB, "E", "C")], True),
        ((ONLY, "r", "C"), (ONLY, "r", (OR, "D", "E")), [(SUB, "D", "C")], False),
        ((ONLY, "r", "C"), (ONLY, "s", "C"), [(SUB_ROLE, "s", "r")], False),
        ((SOME, "r", "C"), (ONLY, "r", "C"), [], False),
        ((NOT, "C"), (NOT, "C"), [], True),
    ],
)
def test_subsumption_is_inferred_only_if_entailed(condition, asserted, background, is_entailed):
    ontology = build_ontology([(EQUIVALENT, "B", condition), (SUB, "A", asserted), *background])
    assert (("A", "B") in get_subsumptions(ontology)) == is_entailed


def test_only_direct_edges_are_added():
    definitions = [(EQUIVALENT, "B", (SOME, "r", "D")), (EQUIVALENT, "C", (SOME, "r", "E"))]
    ontology = build_ontology([*definitions, (SUB, "D", "E"), (SUB, "A", (SOME, "r", "D"))])
    assert get_inferred_edges(ontology) == ["AB", "BC"]


def test_classes_with_same_definition_are_equivalent():
    ontology = build_ontology([(EQUIVALENT, name, (SOME, "r", "D")) for name in "ABC"])
    assert get_inferred_edges(ontology) == ["AB", "BC", "CA"]


def test_an_unsatisfiable_class_gains_no_edges():
    axioms = [(EQUIVALENT, "B", (SOME, "r", "C")), (SUB, "A", (AND, "D", (SOME, "r", "C"))), (DOMAIN, "r", "E")]
    assert get_inferred_edges(build_ontology(axioms)) == ["AB", "BE"]
    assert get_inferred_edges(build_ontology([*axioms, ("DisjointClasses", "D", "E")])) == ["BE"]


def test_classified_file_is_not_reclassified():
    version = ("Annotation", OBO_IN_OWL + "hasOBOFormatVersion", ONE)
    assert not get_inferred_edges(
        build_ontology([version, (EQUIVALENT, "B", (SOME, "r", "C")), (SUB, "A", (SOME, "r", "C"))])
    )


def test_the_summary_counts_edges_and_definitions():
    axioms = [(EQUIVALENT, "B", (SOME, "r", "C")), (SUB, "A", (SOME, "r", "C")), (EQUIVALENT, "D", (NOT, "E"))]
    axioms.append((SUB, (MAX, 1, "s"), "F"))
    counts = {diagnostic.code: diagnostic.count for diagnostic in summarise(build_ontology(axioms)).diagnostics}
    assert counts == {"inferred_edges": 1, "unclassified_definitions": 2}


def test_step_limit_keeps_asserted_edges():
    chain = [(SUB, f"n{i}", f"n{i + 1}") for i in range(3000)]
    with pytest.warns(OntosimWarning, match="too long"):
        ontology = build_ontology([*chain, (EQUIVALENT, "B", (SOME, "r", "C")), (SUB, "A", (SOME, "r", "C"))])
    assert len(ontology.edges(["is_a"])[0]) == 3000
    assert ontology.header["findings"]["unclassified_definitions"] == 1


def test_thousands_of_definitions_may_share_a_genus():
    """Filler i is under filler i // 2, so the definitions form the same tree."""
    indices = range(1, 4000)
    axioms = [(EQUIVALENT, f"d{i}", (AND, "A", (SOME, "r", f"f{i}"))) for i in indices]
    ontology = build_ontology([*axioms, *((SUB, f"f{i}", f"f{i // 2}") for i in indices[1:])])
    assert sorted(get_inferred_edges(ontology)) == sorted(f"d{i}d{i // 2}" for i in indices[1:])


def test_unsatisfiable_filler_propagates_through_existential_not_universal():
    axioms = [(EQUIVALENT, "B", (SOME, "r", "C")), (SUB, "A", (SOME, "r", "C")), (SUB, "D", (NOT, "D"))]
    assert get_inferred_edges(build_ontology([*axioms, (SUB, "A", (ONLY, "s", "D"))])) == ["AB"]
    assert get_inferred_edges(build_ontology([*axioms, (SUB, "A", (SOME, "s", "D"))])) == []


def compute_extension(expression, model):
    """Return the extension of `expression` in a finite model."""
    elements, members, pairs = model
    if isinstance(expression, str):
        return elements if expression == THING else members[expression]
    kind, *arguments = expression
    if kind in (AND, OR):
        first, second = (compute_extension(argument, model) for argument in arguments)
        return first & second if kind == AND else first | second
    if kind == NOT:
        return elements - compute_extension(arguments[0], model)
    *count, role, filler = arguments
    filler_members = {filler} if kind == VALUE else compute_extension(filler, model)
    counted = elements - filler_members if kind == ONLY else filler_members
    values = {x: sum(source == x and y in counted for source, y in pairs[role]) for x in elements}
    n = count[0] if count else 0
    min_count, max_count = {ONLY: (0, 0), MIN: (n, 999), MAX: (0, n), EXACT: (n, n)}.get(kind, (1, 999))
    return {x for x in elements if min_count <= values[x] <= max_count}


def get_inclusions(axiom):
    kind, *arguments = axiom
    if kind == DOMAIN:
        return [((SOME, arguments[0], THING), arguments[1])]
    return {SUB: [arguments], EQUIVALENT: [arguments, arguments[::-1]]}.get(kind, [])


def compute_implied_pairs(axiom, pairs):
    if axiom[0] == TRANSITIVE:
        return {(x, z) for (x, y), (w, z) in product(pairs[axiom[1]], repeat=2) if y == w}
    return pairs[axiom[1]] if axiom[0] == SUB_ROLE else set()


def run_chase(axioms):
    """Return the subsumptions of an EL ontology from its canonical model."""
    model = elements, members, pairs = set(), {name: set() for name in NAMES}, {role: set() for role in ROLES}

    def add_membership(element, expression):
        elements.add(element)
        if isinstance(expression, str):
            members[expression].add(element)
        elif expression[0] == AND:
            add_membership(element, expression[1])
            add_membership(element, expression[2])
        else:
            pairs[expression[1]].add((element, expression[2]))
            add_membership(expression[2], expression[2])

    for name in NAMES:
        add_membership(name, name)
    size = 0
    while size < (size := sum(map(len, [*members.values(), *pairs.values()]))):
        for axiom in axioms:
            for subclass, superclass in get_inclusions(axiom):
                for element in list(compute_extension(subclass, model)):
                    add_membership(element, superclass)
            if implied := compute_implied_pairs(axiom, pairs):
                pairs[axiom[-1]] |= implied
    return {(child, parent) for child, parent in product(NAMES, repeat=2) if child in members[parent]}


names, roles = st.sampled_from(NAMES), st.sampled_from(ROLES)
el_expressions = st.recursive(
    names, lambda inner: st.tuples(st.just(AND), inner, inner) | st.tuples(st.just(SOME), roles, inner), max_leaves=3
)
el_axioms = st.one_of(
    st.tuples(st.just(EQUIVALENT), names, el_expressions),
    st.tuples(st.just(SUB), el_expressions, el_expressions),
    st.tuples(st.just(SUB), names, el_expressions),
    st.tuples(st.just(SUB_ROLE), roles, roles),
    st.tuples(st.just(TRANSITIVE), roles),
    st.tuples(st.just(DOMAIN), roles, names),
)


@settings(max_examples=150)
@given(st.lists(el_axioms, min_size=4, max_size=10), st.randoms())
def test_el_ontologies_are_classified_exactly_in_any_order(axioms, rng):
    axioms = [(EQUIVALENT, "A", (SOME, "r", "B")), *axioms]
    ontology = build_ontology(axioms)
    assert get_subsumptions(ontology) == run_chase(axioms)
    rng.shuffle(axioms)
    assert get_inferred_edges(build_ontology(axioms)) == get_inferred_edges(ontology)


def generate_expression(rng, depth):
    if not depth or rng.random() < 0.3:
        return rng.choice([*NAMES, THING])
    role, first, second = rng.choice(ROLES), *(generate_expression(rng, depth - 1) for _ in range(2))
    restrictions = [(SOME, role, first), (ONLY, role, first), (VALUE, role, rng.choice("ijk"))]
    counting = (rng.choice([MIN, MAX, EXACT]), rng.randrange(3), role, first)
    return rng.choice([(AND, first, second), (OR, first, second), (NOT, first), counting, *restrictions])


@pytest.mark.parametrize("seed", range(30))
def test_inferences_are_sound_in_random_model(seed):
    rng = random.Random(seed)
    elements = set("ijkl")
    members = {name: set(rng.sample("ijkl", rng.randint(1, 3))) for name in NAMES}
    pairs = {role: set(rng.sample(list(product("ijkl", repeat=2)), 4)) for role in ROLES}
    pairs["s"] |= pairs["r"]
    model = elements, members, pairs
    expressions = {e: compute_extension(e, model) for e in (generate_expression(rng, 2) for _ in range(40))}
    candidates = [(SUB, a, b) for a, b in product(expressions, repeat=2) if expressions[a] <= expressions[b]]
    ontology = build_ontology(
        [(SUB_ROLE, "r", "s"), *(axiom for axiom in candidates if axiom[1] not in members or axiom[2] not in members)]
    )
    inferred = get_subsumptions(ontology)
    assert all(members[child] <= members[parent] for child, parent in inferred)
    # Every concept is non-empty in the model, so none may be classified as unsatisfiable.
    named = [name for name in NAMES if name in expressions]
    for child, parent in product(named, repeat=2):
        if any(
            members[child] <= extension <= members[parent] for e, extension in expressions.items() if e not in members
        ):
            assert (child, parent) in inferred


@pytest.mark.parametrize(
    ("file", "child", "parent", "is_entailed"),
    [
        ("wine.rdf", "Merlot", "RedWine", True),
        ("wine.rdf", "Merlot", "WhiteWine", False),
        ("generations.owl", "GrandFather", "Father", True),
        ("generations.owl", "Father", "Parent", True),
        ("pizza.owl", "American", "MeatyPizza", True),
        ("pizza.owl", "IceCream", "Pizza", False),
    ],
)
def test_real_ontologies(shared_data, file, child, parent, is_entailed):
    ontology = ontosim.load(shared_data / "owl" / file)
    assert (ontology.index(child) in ontology.taxonomy.get_descendants(ontology.index(parent))) == is_entailed
