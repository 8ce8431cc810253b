"""The asserted content of a file, in columns of ids. Readers produce it and `build_arrays` consumes it."""

from collections import Counter, defaultdict
from enum import IntEnum, IntFlag

from ontosim.ontology.axioms import Axiom
from ontosim.ontology.columns import Pairs


class Kind(IntFlag):
    """Entity types. With punning, one name can have several."""

    CLASS = 1
    OBJECT_PROPERTY = 2
    DATA_PROPERTY = 4
    INDIVIDUAL = 8
    OBSOLETE = 16


class Link(IntEnum):
    """The semantics of a relation between two concepts."""

    SOME = 0  # An existential restriction: subject SubClassOf relation some target.
    DEFINING = 1  # The same, as a conjunct of a definition in a classified file; never an edge.
    RELATED = 2  # The relation holds between the concepts themselves, as skos:related does.
    IMPLIED = 3  # An existential restriction that follows from a stronger one among the axioms.


LABEL_FIELDS = ("preferred_label", "label", "other_label")  # In order of preference.
SYNONYM_SCOPES = ("EXACT", "NARROW", "BROAD", "RELATED")

# Fields whose values are stored verbatim. `type` holds the classes of an individual.
VERBATIM_FIELDS = ("xref", "subset", "alt_id", "notation", "replaced_by", "consider", "shorthand", "type")


class Document:
    def __init__(self) -> None:
        self.format = ""
        self.name = ""
        self.version = ""
        self.imports: list[str] = []
        self.prefixes: dict[str, str] = {}
        self.xml_namespaces: dict[str, str] = {}
        self.idspaces: dict[str, str] = {}
        self.iris: dict[str, str] = {}  # Only where the IRI does not follow from the id.
        self.is_classified = False
        self.declared: defaultdict[Kind, list[str]] = defaultdict(list)
        self.parents: Pairs = Pairs()
        self.ancestors: Pairs = Pairs()  # Like parents, but those that follow by transitivity are not edges.
        self.genera: Pairs = Pairs()  # The named conjuncts of the definitions of a classified file.
        self.partial_definitions: set[str] = set()  # Classes with conjuncts other than genera and DEFINING links.
        self.property_parents: Pairs = Pairs()
        self.links: defaultdict[tuple[str, Link], Pairs] = defaultdict(Pairs)  # By relation.
        # By field and language: VERBATIM_FIELDS, LABEL_FIELDS, SYNONYM_SCOPES, definition, comment and namespace.
        self.texts: defaultdict[tuple[str, str], Pairs] = defaultdict(Pairs)
        # By property: the assertions whose property has no known role, which another file may still declare.
        self.literals: defaultdict[str, Pairs[Axiom]] = defaultdict(Pairs)
        self.statements: defaultdict[str, Pairs] = defaultdict(Pairs)
        self.axioms: list[Axiom] = []  # The logical axioms that fit no column, with ids in place of IRIs.
        self.skipped: Counter[str] = Counter()
