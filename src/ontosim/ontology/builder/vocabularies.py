"""Interpret annotation properties and SKOS: which statements give labels, synonyms, ids and the hierarchy.

A property has a role if it is listed here, if its name or label says so, or if it is a sub-property of one that has.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from operator import itemgetter

import numpy as np

from ontosim.ontology.axioms import OBO, OBO_IN_OWL, OWL, RDFS, SKOS, Axiom
from ontosim.ontology.columns import EncodedPairs, Literals, Pairs, add_pairs
from ontosim.ontology.document import LABEL_FIELDS, SYNONYM_SCOPES, Document, Kind, Link
from ontosim.ontology.identifiers import compress_iri, get_local_name, normalize_identifier

_NAMESPACES = {
    "cmns": ["https://www.omg.org/spec/Commons/AnnotationVocabulary/"],
    "dc": ["http://purl.org/dc/terms/", "http://purl.org/dc/elements/1.1/"],
    "gnd": ["https://d-nb.info/standards/elementset/gnd#", "http://d-nb.info/standards/elementset/gnd#"],
    "gvp": ["http://vocab.getty.edu/ontology#"],
    "iso": ["http://purl.org/iso25964/skos-thes#", "http://www.w3.org/2004/02/skos/extensions#"],
    "mads": ["http://www.loc.gov/mads/rdf/v1#"],
    "mesh": ["http://id.nlm.nih.gov/mesh/vocab#"],
    "ncit": ["http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#", OBO + "NCIT_"],
    "obo": [OBO],
    "oio": [OBO_IN_OWL],
    "owl": [OWL],
    "rdfs": [RDFS],
    "schema": ["http://schema.org/", "https://schema.org/"],
    "skos": [SKOS, "http://www.w3.org/2008/05/skos#"],
    "xkos": ["http://rdf-vocabulary.ddialliance.org/xkos#"],
}


def _expand_curies(curies: str) -> list[str]:
    parts = (curie.split(":") for curie in curies.split())
    return [compress_iri(namespace + local) for prefix, local in parts for namespace in _NAMESPACES[prefix]]


# A role is a field of `Document.texts`, or one of the cases in `_add_statements`.
_CURIES_BY_ROLE = {
    "preferred_label": "skos:prefLabel",
    "label": "rdfs:label",
    "other_label": "ncit:P108 mads:authoritativeLabel gnd:preferredNameForTheSubjectHeading obo:IAO_0000111",
    "EXACT": "skos:altLabel oio:hasExactSynonym obo:IAO_0000118 ncit:P90 cmns:synonym cmns:abbreviation "
    "schema:alternateName gnd:variantNameForTheSubjectHeading",
    "NARROW": "oio:hasNarrowSynonym",
    "BROAD": "oio:hasBroadSynonym",
    "RELATED": "skos:hiddenLabel oio:hasRelatedSynonym oio:hasSynonym",
    "definition": "skos:definition oio:hasDefinition obo:IAO_0000115 ncit:P97",
    "comment": "skos:scopeNote rdfs:comment dc:description ncit:P325",
    "namespace": "oio:hasOBONamespace",
    "xref": "oio:hasDbXref skos:exactMatch",
    "subset": "oio:inSubset",
    "alt_id": "oio:hasAlternativeId",
    "notation": "skos:notation",
    "replaced_by": "obo:IAO_0100001 dc:isReplacedBy",
    "consider": "oio:consider",
    "shorthand": "oio:shorthand",
    "deprecated": "owl:deprecated",
    "broader": "skos:broader iso:broaderGeneric iso:broaderPartitive iso:broaderInstantial iso:broaderInstantive "
    "gvp:broader gvp:broaderGeneric gvp:broaderPartitive gvp:broaderInstantial gvp:broaderPreferred "
    "xkos:specializes xkos:isPartOf mads:hasBroaderAuthority mesh:broaderDescriptor mesh:broaderQualifier "
    "gnd:broaderTermGeneral gnd:broaderTermGeneric gnd:broaderTermPartitive gnd:broaderTermInstantial",
    "narrower": "skos:narrower iso:narrowerGeneric iso:narrowerPartitive iso:narrowerInstantial "
    "iso:narrowerInstantive gvp:narrower xkos:generalizes xkos:hasPart mads:hasNarrowerAuthority",
    "ancestor": "skos:broaderTransitive gvp:broaderExtended",
    "descendant": "skos:narrowerTransitive gvp:narrowerExtended",
    "related": "skos:related",
    "top_concept_of": "skos:topConceptOf",
    "DomainIncludes": "schema:domainIncludes",
    "RangeIncludes": "schema:rangeIncludes",
    # Sub-properties of broader, narrower and related that point into other vocabularies.
    "ignored": "skos:broadMatch skos:narrowMatch skos:relatedMatch oio:id",
}
_ROLES = {name: role for role, curies in _CURIES_BY_ROLE.items() for name in _expand_curies(curies)}
_ROLE_BY_NAME = re.compile(
    r"(?:has)?(?:(?P<NARROW>narrow(?:er)?synonym)|(?P<BROAD>broad(?:er)?synonym)|(?P<RELATED>relatedsynonym)"
    r"|(?P<EXACT>(?:exact)?synonym|fullsyn|alt(?:ernat(?:iv)?e)?(?:term|label|name)|abbreviation|acronym)"
    r"|(?P<other_label>pref(?:erred)?(?:term|label|name))|(?P<definition>(?:textual)?definition))s?"
)
_INHERITED_ROLES = {"label": "other_label", "comment": ""}
_INVERSE_ROLES = {"broader": "narrower", "narrower": "broader", "ancestor": "descendant", "descendant": "ancestor"}
_TEXT_FIELDS = {*LABEL_FIELDS, *SYNONYM_SCOPES, "definition", "comment"}
_ID_FIELDS = {"namespace", "xref", "subset", "alt_id", "notation", "replaced_by", "consider", "shorthand"}
_CONCEPT_TYPES = _expand_curies(
    "skos:Concept gvp:Concept gvp:Subject gvp:GuideTerm gvp:Facet gvp:Hierarchy iso:ThesaurusConcept mads:Authority "
    "mesh:TopicalDescriptor mesh:GeographicalDescriptor mesh:PublicationType mesh:CheckTag"
)
_CONTAINER_TYPES = _expand_curies("skos:ConceptScheme skos:Collection skos:OrderedCollection")
_get_text, _get_language = itemgetter(1), itemgetter(2)  # Fields of a literal tuple.


def interpret_vocabularies(document: Document) -> None:
    """Move the literals and statements whose property has a role into the document's columns."""
    for field in ("label", "preferred_label"):  # First, since a property's label can give its role.
        for predicate in _expand_curies(_CURIES_BY_ROLE[field]):
            _add_literals(document, field, document.literals.pop(predicate, Pairs()))
    labels = [pairs for (field, _), pairs in document.texts.items() if field == "label"]
    roles = find_roles(document, [*document.literals, *document.statements], labels)
    for predicate, role in roles.items():
        if predicate in document.literals:
            _add_literals(document, role, document.literals.pop(predicate))
        if predicate in document.statements:
            _add_statements(document, role, document.statements.pop(predicate))


def find_roles(document: Document, predicates: list[str], labels: list[Pairs]) -> dict[str, str]:
    """Return the role of each of `predicates` that has one."""
    roles = dict(_ROLES)
    relatives: defaultdict[str, list[tuple[str, bool]]] = defaultdict(list)
    for child, parent in document.property_parents:
        relatives[parent].append((child, False))
    for _, *pair in (axiom for axiom in document.axioms if axiom[0] == "InverseObjectProperties"):
        for name, inverse in (pair, pair[::-1]):
            relatives[name].append((inverse, True))
    unknown = {*predicates, *relatives}.difference(roles)
    names = {predicate: [get_local_name(predicate)] for predicate in unknown if isinstance(predicate, str)}
    for pairs in labels if names else ():
        for subject, label in pairs.take(np.flatnonzero(np.fromiter(map(names.__contains__, pairs.subjects), bool))):
            names[subject].append(label)
    for predicate, texts in sorted(names.items()):
        matches = (_ROLE_BY_NAME.fullmatch(normalize_identifier(text)) for text in texts)
        if predicate not in document.statements and (match := next(filter(None, matches), None)):
            roles[predicate] = str(match.lastgroup)
    queue = list(roles)
    for parent in queue:  # Breadth-first: the queue grows during iteration.
        for child, is_inverse in relatives.get(parent, ()):
            role = roles[parent]
            role = _INVERSE_ROLES.get(role, "") if is_inverse else _INHERITED_ROLES.get(role, role)
            if role and child not in roles:
                roles[child] = role
                queue.append(child)
    return {predicate: roles[predicate] for predicate in predicates if predicate in roles}


def _add_literals(document: Document, role: str, pairs: Pairs[Axiom]) -> None:
    literals = pairs.get_columns()[1]
    if isinstance(literals, Literals) and role in _TEXT_FIELDS:
        stripped, (languages, codes) = literals.texts.strip(), literals.languages
        for code, language in enumerate(languages):
            if len(rows := np.flatnonzero((codes == code) & (stripped.lengths > 0))):
                add_pairs(document.texts, (role, language), EncodedPairs(pairs.subjects, stripped).take(rows))
        return
    texts = list(
        map(str.strip, literals.texts.to_list() if isinstance(literals, Literals) else map(_get_text, pairs.values))
    )
    if role in _ID_FIELDS:
        _add_ids(document, role, pairs.subjects, texts)
    elif role == "deprecated":
        flags = zip(pairs.subjects, texts, strict=True)
        document.declared[Kind.OBSOLETE] += [subject for subject, text in flags if text.lower() in ("true", "1")]
    elif role in _TEXT_FIELDS:
        for (subject, literal), text in zip(pairs, texts, strict=True):
            if text:
                document.texts[role, _get_language(literal).lower()].add(subject, text)


def _add_ids(document: Document, field: str, subjects: list[str], texts: list[str]) -> None:
    ids = {iri: name for name, iri in document.iris.items()}
    names = [ids.get(text) or compress_iri(text) if "/" in text else text for text in texts]
    document.texts[field, ""].extend(subjects, map(get_local_name, names) if field == "subset" else names)


def _add_statements(document: Document, role: str, pairs: Pairs) -> None:
    subjects, targets = pairs.subjects, pairs.values
    if role in ("narrower", "descendant"):
        subjects, targets = targets, subjects
    match role:
        case "broader" | "narrower":
            document.parents.extend(subjects, targets)
        case "ancestor" | "descendant":
            document.ancestors.extend(subjects, targets)
        case "top_concept_of":
            document.declared[Kind.CLASS] += subjects
        case "related":
            document.links[SKOS + "related", Link.RELATED].extend(subjects, targets)
        case "DomainIncludes" | "RangeIncludes":
            document.axioms += [(role, *pair) for pair in pairs]
        case _ if role in _ID_FIELDS:
            _add_ids(document, role, subjects, targets)


def promote_concept_instances(document: Document) -> set[str]:
    """Declare the instances of skos:Concept and of its subclasses as concepts. Return the classes that only type them.

    If most edges connect those classes instead of their instances, the classes are the hierarchy and stay concepts.
    """
    types = document.texts["type", ""]
    children: defaultdict[str, list[str]] = defaultdict(list)
    for child, parent in document.parents:
        children[parent].append(child)
    concept_types = _collect_subclasses(_CONCEPT_TYPES, children)
    metaclasses = concept_types | _collect_subclasses(_CONTAINER_TYPES, children)
    instances = {name for name, kind in types if kind in concept_types}
    instance_edge_count = sum(name in instances for name in (*document.parents.subjects, *document.ancestors.subjects))
    class_edge_count = sum(len(children.get(name, ())) for name in concept_types.difference(_CONCEPT_TYPES))
    if not instances or instance_edge_count < class_edge_count:
        concept_types, metaclasses = set(_CONCEPT_TYPES), set()
    concepts = [name for name, kind in types if kind in concept_types]
    retained = [pair for pair in types if pair[1] not in concept_types and not pair[1].startswith(SKOS)]
    document.texts["type", ""] = Pairs(map(itemgetter(0), retained), map(itemgetter(1), retained))
    document.declared[Kind.INDIVIDUAL] += document.texts["type", ""].subjects
    document.declared[Kind.CLASS] += concepts
    return metaclasses.difference(concepts)


def _collect_subclasses(roots: list[str], children: Mapping[str, list[str]]) -> set[str]:
    subclasses, stack = set(roots), list(roots)
    while stack:
        new_children = set(children.get(stack.pop(), ())) - subclasses
        subclasses |= new_children
        stack += new_children
    return subclasses
