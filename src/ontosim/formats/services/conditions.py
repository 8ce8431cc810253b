"""Parsing of OWL-S preconditions and effects into atoms, from SWRL, PDDL or KIF."""

import re

from ontosim.formats.ontologies.rdf_vocabulary import SWRL, Term
from ontosim.formats.services.common import clean_text
from ontosim.formats.services.triples import TripleIndex, get_node_name
from ontosim.ontology.axioms import RDF
from ontosim.ontology.identifiers import get_local_name
from ontosim.ontology.services import Atom

_TOKEN = re.compile(r'"[^"]*"|;[^\n]*|[()]|[^\s(),]+')
_PREDICATE_CALL = re.compile(r"(?<![^\s^&,)\u2227])([^\s()^&,\u2227]+)\(([^()]*)\)")
_CONNECTIVES = {"and", "or", "not", "imply", "when", "forall", "exists", "=>", "<=>"}
_ATOM_PREDICATES = ("classPredicate", "propertyPredicate", "builtin", "dataRange")
_BODY_PREDICATES = ("hasEffect", "ceEffect", "expressionObject", "expressionBody", "expressionData", "first", "rest")


def read_atoms(graph: TripleIndex, roots: list[Term], base: str) -> tuple[Atom, ...]:
    """Collect the atoms of conditions, results or lists. A condition with no body becomes one named atom."""
    atoms: list[Atom] = []
    stack, visited = roots[::-1], set()
    while stack:
        node = stack.pop()
        if node in visited or node == RDF + "nil":
            continue
        visited.add(node)
        if not isinstance(node, str):
            atoms += _parse_expression(node[1].strip(), base)
        elif children := graph.get_objects(node, *_BODY_PREDICATES):
            stack += reversed(children)
        elif atom := _read_swrl_atom(graph, node) or _make_named_atom(graph, node):
            atoms.append(atom)
    return tuple(dict.fromkeys(atoms))


def _make_named_atom(graph: TripleIndex, node: str) -> Atom | None:
    name = graph.get_text(node, "label") or get_node_name(node)
    is_result = "Result" in map(get_local_name, graph.get_nodes(node, "type"))
    return Atom(name) if name and name != "AlwaysTrue" and not is_result else None


def _read_swrl_atom(graph: TripleIndex, node: str) -> Atom | None:
    arguments = graph.get_objects(node, "argument1", "argument2")
    list_nodes, visited = graph.get_nodes(node, "arguments"), set()
    while list_nodes and list_nodes[0] not in visited:
        visited.add(list_nodes[0])
        arguments += graph.get_objects(list_nodes[0], "first")
        list_nodes = graph.get_nodes(list_nodes[0], "rest")
    predicates = graph.get_nodes(node, *_ATOM_PREDICATES) or (graph.get_nodes(node, "type") if arguments else [])
    if not predicates or predicates[0].startswith("_:"):
        return None
    return Atom(
        predicates[0],
        tuple(
            get_node_name(argument) if isinstance(argument, str) else clean_text(argument[1]) for argument in arguments
        ),
    )


def _parse_expression(text: str, base: str) -> list[Atom]:
    if re.match(r"<[\w.:-]+(\s|/?>)", text) and text.endswith(">"):
        root_tag = f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:swrl="{SWRL}">'
        graph = TripleIndex(
            (text if "rdf:RDF" in text[:10] else f"{root_tag}{text}</rdf:RDF>").encode(), "rdfxml", base
        )
        atoms = (_read_swrl_atom(graph, node) for node in dict.fromkeys(graph.get_subjects("argument1", "arguments")))
        return list(filter(None, atoms))
    if text.startswith(("(", ";")):
        return _parse_s_expressions(text)
    calls = _PREDICATE_CALL.findall(text)
    return [Atom(name, tuple(map(_clean_argument, arguments.replace(",", " ").split()))) for name, arguments in calls]


def _parse_s_expressions(text: str) -> list[Atom]:
    """Parse PDDL or KIF. Each stack frame has the tokens of an open list and whether it is negated."""
    atoms = []
    stack: list[tuple[list[str], bool]] = [([], False)]
    for token in _TOKEN.findall(text):
        words, negated = stack[-1]
        if token == "(":
            stack.append(([], negated != (bool(words) and words[0].lower() == "not")))
        elif token == ")" and len(stack) > 1:
            stack.pop()
            if words and words[0].lower() not in _CONNECTIVES and words[0][0] not in "?:":
                atoms.append(Atom(words[0].strip("<>") or words[0], tuple(map(_clean_argument, words[1:])), negated))
        elif token[0] not in ";)":
            words.append(token)
    return atoms


def _clean_argument(word: str) -> str:
    return get_local_name(word.lstrip("?").strip('<>"')).lstrip("#")
