"""OWL-S 1.0 to 1.2. A profile and its process form one operation."""

from collections import defaultdict
from pathlib import Path

from ontosim.formats.ontologies.readers import DEFAULT_BASE_IRI
from ontosim.formats.services.common import ReadContext, clean_description, read_content
from ontosim.formats.services.conditions import read_atoms
from ontosim.formats.services.triples import TripleIndex, get_node_name
from ontosim.ontology.axioms import BUILT_IN
from ontosim.ontology.identifiers import get_local_name
from ontosim.ontology.services import Atom, Operation, Parameter, Service

_PROCESS_TYPES = ("AtomicProcess", "CompositeProcess", "SimpleProcess")
_PARAMETER_TYPE_PREDICATES = ("parameterType", "coType", "restrictedTo")


def read_owls(data: bytes, syntax: str, path: Path | None, context: ReadContext) -> Service:
    reader = _OwlsReader(TripleIndex(data, syntax, DEFAULT_BASE_IRI), syntax, path, context)
    operations = tuple(map(reader.read_operation, reader.find_operation_nodes()))
    name, description = (operations[0].name, operations[0].description) if len(operations) == 1 else ("", "")
    imports = tuple(dict.fromkeys(iri for _, iri in reader.graph.get_edges("imports")))
    return Service("", name, description, operations, "owl-s", imports)


class _OwlsReader:
    def __init__(self, graph: TripleIndex, syntax: str, path: Path | None, context: ReadContext) -> None:
        self.graph = graph
        self._syntax, self._path, self._context = syntax, path, context
        self._sibling_graphs: dict[Path, TripleIndex] = {}

    def find_operation_nodes(self) -> list[list[str]]:
        """Return [profile, *processes] for each profile, or [process] for each process if there is no
        profile.
        """
        graph = self.graph
        typed_nodes = [(node, get_local_name(kind)) for node, kind in graph.get_edges("type")]
        processes = dict.fromkeys(node for node, kind in typed_nodes if kind in _PROCESS_TYPES)
        profiles = [node for node, kind in typed_nodes if kind == "Profile"]
        profiles = list(dict.fromkeys(profiles + graph.get_subjects("serviceName", "textDescription")))
        if not self._is_owls(typed_nodes):
            return []
        if not profiles:
            return [[process] for process in processes]
        links = defaultdict(list)
        for source, target in graph.get_edges("presentedBy", "isPresentedBy", "describedBy", "hasProcess"):
            links[source].append(target)
        for target, source in graph.get_edges("presents", "describes"):
            links[source].append(target)
        node_lists = []
        for profile in profiles:
            reached = [profile]
            for _ in ("service", "process model", "process"):
                reached = list(dict.fromkeys(reached + [other for node in reached for other in links[node]]))
            profile_processes = [node for node in graph.get_nodes(profile, "has_process") if node in processes]
            profile_processes = profile_processes or [node for node in reached if node in processes]
            node_lists.append(
                [profile, *(profile_processes or (processes if len(processes) == len(profiles) == 1 else ()))]
            )
        return node_lists

    def _is_owls(self, typed_nodes: list[tuple[str, str]]) -> bool:
        """Require OWL-S predicates or processes, since other vocabularies also define Profile and
        serviceName.
        """
        predicates = ("presents", "presentedBy", "isPresentedBy", "textDescription", "hasInput", "hasOutput")
        return bool(self.graph.get_subjects(*predicates)) or any(kind in _PROCESS_TYPES for _, kind in typed_nodes)

    def read_operation(self, nodes: list[str]) -> Operation:
        graph, first = self.graph, nodes[0]
        name = graph.get_text(first, "serviceName", "name", "label") or get_node_name(first)
        texts = (graph.get_text(node, "textDescription", "comment") for node in nodes)
        categories = graph.get_nodes(first, "serviceCategory")
        classes = graph.get_objects(first, "serviceClassification", "serviceProduct")
        return Operation(
            get_node_name(nodes[1] if len(nodes) == 2 else first) or name,
            name,
            clean_description(next(filter(None, texts), "")),
            tuple(filter(None, (graph.get_text(node, "value", "categoryName") for node in categories))),
            self._read_parameters(nodes, "hasInput", "input"),
            self._read_parameters(nodes, "hasOutput", "output"),
            self._read_conditions(nodes, "hasPrecondition", "precondition"),
            self._read_conditions(nodes, "hasResult", "hasEffect", "effect"),
            tuple(value if isinstance(value, str) else value[1].strip() for value in classes),
        )

    def _read_parameters(self, nodes: list[str], *predicates: str) -> tuple[Parameter, ...]:
        """Use the profile's parameters, unless a process has more typed ones: profiles are often incomplete."""
        candidates = [tuple(map(self._read_parameter, self.graph.get_nodes(node, *predicates))) for node in nodes]
        return max(
            candidates,
            key=lambda parameters: (sum(bool(parameter.type_name) for parameter in parameters), bool(parameters)),
        )

    def _read_parameter(self, node: str) -> Parameter:
        graph = (
            self.graph if self.graph.get_objects(node, *_PARAMETER_TYPE_PREDICATES) else self._load_defining_graph(node)
        )
        declared_types = graph.get_objects(node, *_PARAMETER_TYPE_PREDICATES)
        iris = [value if isinstance(value, str) else value[1].strip() for value in declared_types]
        iris = [node.partition("#")[0] + iri if iri[0] == "#" else iri for iri in iris if iri and iri[0] != "_"]
        return Parameter(
            graph.get_text(node, "parameterName") or get_node_name(node) or graph.get_text(node, "label"),
            clean_description(graph.get_text(node, "label"), graph.get_text(node, "comment")),
            tuple(dict.fromkeys(iri for iri in iris if not iri.startswith(BUILT_IN))),
            get_local_name(iris[0]) if iris else "",
        )

    def _load_defining_graph(self, node: str) -> TripleIndex:
        """A profile's parameters are often defined in a process file in the same directory."""
        document_iri = node.partition("#")[0]
        path = self._context.resolve_path(document_iri.rpartition("/")[2], self._path)
        if path is None or self._path is None or path.samefile(self._path):
            return self.graph
        if path not in self._sibling_graphs:
            self._sibling_graphs[path] = TripleIndex(read_content(path), self._syntax, document_iri)
        return self._sibling_graphs[path]

    def _read_conditions(self, nodes: list[str], *predicates: str) -> tuple[Atom, ...]:
        roots = [value for node in nodes for value in self.graph.get_objects(node, *predicates)]
        base = DEFAULT_BASE_IRI if nodes[0].startswith("_:") else nodes[0].partition("#")[0]
        return read_atoms(self.graph, roots, base)
