"""Reader for the OBO flat file format, versions 1.0 to 1.4.

All values of a tag are read in one batch. Unused tags are never decoded, so they cannot cause an error.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ontosim._core.arrays import Array, is_in
from ontosim._core.spans import Texts
from ontosim.errors import InputError
from ontosim.formats.ontologies.obo_clauses import ENTITIES, SKIPPED_TAGS, Clauses, Tokens
from ontosim.formats.ontologies.obo_lines import HEADER, INSTANCE, TERM, TYPEDEF, Lines, Syntax
from ontosim.formats.source import decode_text
from ontosim.ontology.axioms import STANDARD_PREFIXES, Axiom
from ontosim.ontology.builder.definitions import add_subclass_axiom
from ontosim.ontology.columns import EncodedPairs, Pairs, add_pairs
from ontosim.ontology.document import LABEL_FIELDS, SYNONYM_SCOPES, Document, Kind, Link
from ontosim.ontology.identifiers import PART_OF, PART_OF_ID, compress_iri, expand_curie, is_iri

_TRUNCATED_MESSAGE = (
    "It ends in the middle of a line, so it is probably truncated. "
    "Download it again or, if it is complete, end it with a line break."
)
_TRUNCATED_LINE = re.compile(
    rb'\[\w*|[\w-]+|(id|is_a|def|synonym):\s*|(def|synonym):\s*"(?:[^"\\]|\\.)*+|.*[\xc2-\xf4]'
)
_QUALIFIER_BLOCK = re.compile(rb'\{(?:[^"}]++|"(?:[^"\\]|\\.)*+")*+')
_QUALIFIER = re.compile(rb'(\w+)\s*=\s*"?([^",}]*)')
_LOGICAL_QUALIFIER = re.compile(rb"gci_|ardinality|all_only")
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}

_FIELDS_BY_ID_TAG = {
    **{tag: tag for tag in ("alt_id", "xref", "subset", "replaced_by", "consider")},
    **{"xref_analog": "xref", "xref_unknown": "xref", "use_term": "consider"},
}
_FIELDS_BY_TEXT_TAG = {"def": "definition", "name": "label", "comment": "comment"}
_FIELDS_BY_TEXT_TAG |= {f"{scope.lower()}_synonym": scope for scope in SYNONYM_SCOPES}
_CHARACTERISTICS = {
    "is_transitive": "TransitiveObjectProperty",
    "is_symmetric": "SymmetricObjectProperty",
    "is_functional": "FunctionalObjectProperty",
    "is_inverse_functional": "InverseFunctionalObjectProperty",
}
_PROPERTY_PAIRS = {
    "is_a": "SubObjectPropertyOf",
    "inverse_of": "InverseObjectProperties",
    "equivalent_to": "EquivalentObjectProperties",
}
_CARDINALITIES = {
    b"cardinality": "ObjectExactCardinality",
    b"minCardinality": "ObjectMinCardinality",
    b"maxCardinality": "ObjectMaxCardinality",
}


def read_obo(data: bytes | memoryview, base: str = "") -> Document:
    head = bytes(data[:4096])
    if b"\0" in head[:4]:
        data = decode_text(data, "It").encode()
    elif head.startswith(b"\xef\xbb\xbf"):
        data = data[3:]
    if b"\n" not in head:
        data = bytes(data).replace(b"\r", b"\n")
    last_line = bytes(data[-(1 << 16) :]).rpartition(b"\n")[2].strip()
    if _TRUNCATED_LINE.fullmatch(last_line):
        raise InputError(_TRUNCATED_MESSAGE)
    try:
        document = _OboReader(data).document
    except UnicodeDecodeError:
        document = _OboReader(_recode_lines(bytes(data))).document
    # OBO has no end marker, so truncation shows only as an unterminated line together with undeclared parents.
    terms = document.declared[Kind.CLASS]
    if last_line and len(terms) > 100 and set(document.parents.values).difference(terms):
        raise InputError(_TRUNCATED_MESSAGE)
    return document


def unescape_value(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)


def _recode_lines(data: bytes) -> bytes:
    """Recode only the lines that are not UTF-8. Files that several people edited mix encodings."""
    lines = data.split(b"\n")
    rows = [row for row, line in enumerate(lines) if line.decode(errors="ignore").encode() != line]
    for row, text in zip(rows, decode_text(b"\n".join(map(lines.__getitem__, rows)), "It").split("\n"), strict=True):
        lines[row] = text.encode()
    return b"\n".join(lines)


class _OboReader:
    def __init__(self, data: bytes | memoryview) -> None:
        self._clauses = Clauses(data)
        self._relation_ids = {PART_OF: PART_OF_ID}
        self.document = Document()
        self.document.is_classified = True
        self._read_header()
        self._read_shorthands()
        self._metadata_tags = set(self._get_flagged_ids("is_metadata_tag", TYPEDEF))
        self._read_declarations()
        self._read_fields()
        self._read_relations()
        self._read_parents()
        self._read_links("relationship", Link.SOME)
        self._read_links("intersection_of", Link.DEFINING)
        self._read_class_axioms()
        self._read_property_values()

    def _read_header(self) -> None:
        document, get_values = self.document, self._clauses.get_header_values
        name = next(iter(get_values("ontology")), "")
        document.name = name if is_iri(name) else name.removesuffix(".obo")
        document.version = next(iter(get_values("data-version") + get_values("date")), "")
        document.imports, document.idspaces = get_values("import"), self._clauses.idspaces
        for tag in SKIPPED_TAGS:
            if count := len(self._clauses.index.find(tag, HEADER).stanzas):
                document.skipped[tag] += count

    def _get_flagged_ids(self, tag: str, *kinds: int) -> list[str]:
        return [subject for subject, flag in self._clauses.get_pairs(tag, *kinds) if flag.lower() == "true"]

    def _find_stanzas(self, kind: int) -> Array:
        return np.flatnonzero(self._clauses.index.kinds == kind)

    def _list_ids(self, kind: int) -> list[str]:
        return self._clauses.get_ids(self._find_stanzas(kind)).to_list()

    def _read_shorthands(self) -> None:
        """A relation such as `regulates` is a shorthand for the id in its xref."""
        relation_ids = self._relation_ids
        for name, xref in self._clauses.get_pairs("xref", TYPEDEF):
            if ":" not in name and xref.startswith(("BFO:", "RO:", "BSPO:")) and xref not in relation_ids.values():
                relation_ids.setdefault(name, xref)
        for stanza, name in zip(self._find_stanzas(TYPEDEF).tolist(), self._list_ids(TYPEDEF), strict=True):
            if name in relation_ids:
                self._clauses.rename_stanza(stanza, relation_ids[name])
                self.document.texts["shorthand", ""].add(relation_ids[name], name)

    def _get_relation(self, name: str) -> str:
        return self._relation_ids.get(name, name)

    def _read_declarations(self) -> None:
        declared = self.document.declared
        declared[Kind.CLASS] = self._list_ids(TERM)
        declared[Kind.OBJECT_PROPERTY] = [name for name in self._list_ids(TYPEDEF) if name not in self._metadata_tags]
        declared[Kind.INDIVIDUAL] = self._list_ids(INSTANCE)
        declared[Kind.OBSOLETE] = self._get_flagged_ids("is_obsolete", *ENTITIES)

    def _add_field(self, field: str, pairs: Pairs) -> None:
        add_pairs(self.document.texts, (field, ""), pairs)

    def _add_texts(self, field: str, texts: Texts, lines: Lines, mask: Array | bool = True) -> None:
        rows = np.flatnonzero((texts.lengths > 0) & mask)
        self._add_field(field, EncodedPairs(self._clauses.get_ids(lines.stanzas[rows]), texts.take(rows)))

    def _read_fields(self) -> None:
        clauses = self._clauses
        synonyms, rest = clauses.texts["synonym"]
        masks = clauses.index.match_prefixes(rest, SYNONYM_SCOPES[:-1])  # The last scope, RELATED, is the default.
        for scope, mask in zip(SYNONYM_SCOPES, [*masks, ~np.any(masks, axis=0)], strict=True):
            self._add_texts(scope, synonyms, rest, mask)
        for tag, field in _FIELDS_BY_TEXT_TAG.items():
            self._add_texts(field, *clauses.texts[tag])
        for tag, field in _FIELDS_BY_ID_TAG.items():
            self._add_field(field, clauses.get_pairs(tag, TERM))
        self._add_field("type", clauses.get_pairs("instance_of", INSTANCE))
        namespaces = clauses.get_tokens("namespace", TERM)
        self._add_field("namespace", clauses.make_pairs(namespaces))
        if len(namespaces.codes) and (default := clauses.get_header_values("default-namespace")):
            terms = clauses.get_ids(self._find_stanzas(TERM))
            missing = terms.take(np.flatnonzero(~is_in(terms.codes, clauses.get_ids(namespaces.rest.stanzas).codes)))
            self._add_field("namespace", Pairs(missing.to_list(), default[:1] * len(missing.codes)))

    def _read_relations(self) -> None:
        document, clauses = self.document, self._clauses
        for tag, kind in _CHARACTERISTICS.items():
            document.axioms += [(kind, name) for name in self._get_flagged_ids(tag, TYPEDEF)]
        for tag, kind in _PROPERTY_PAIRS.items():
            for name, other in clauses.get_pairs(tag, TYPEDEF):
                document.axioms.append((kind, name, other := self._get_relation(other)))
                if tag != "inverse_of":
                    document.property_parents.add(name, other)
                if tag == "equivalent_to":
                    document.property_parents.add(other, name)
        for tag, kind in (("domain", "ObjectPropertyDomain"), ("range", "ObjectPropertyRange")):
            pairs = clauses.get_pairs(tag, TYPEDEF)
            document.axioms += [(kind, name, other) for name, other in pairs if name not in self._metadata_tags]
        chains = [(name, name, other) for name, other in clauses.get_pairs("transitive_over", TYPEDEF)]
        firsts, seconds = (clauses.get_tokens("holds_over_chain", TYPEDEF, position=position) for position in (0, 1))
        steps = zip(
            clauses.make_pairs(firsts.take(seconds.codes >= 0)), clauses.make_pairs(seconds).values, strict=True
        )
        for name, *chain in chains + [(*pair, second) for pair, second in steps]:
            document.axioms.append(
                ("SubObjectPropertyOf", ("ObjectPropertyChain", *map(self._get_relation, chain)), name)
            )

    def _read_parents(self) -> None:
        parents = self._clauses.get_tokens("is_a", TERM)
        for row, qualifiers in self._find_logical_qualifiers(parents):
            if self._skip_if_conditional(qualifiers):
                parents.codes[row] = -1
        self.document.parents = self._clauses.make_pairs(parents)

    def _find_logical_qualifiers(self, tokens: Tokens) -> Iterator[tuple[int, dict[bytes, bytes]]]:
        """Yield the rows whose qualifiers may change their meaning."""
        for row, text in self._clauses.index.find_qualifiers(tokens.rest):
            if _LOGICAL_QUALIFIER.search(text) and tokens.codes[row] >= 0:
                yield row, dict(_QUALIFIER.findall(_QUALIFIER_BLOCK.findall(text)[0]))

    def _skip_if_conditional(self, qualifiers: dict[bytes, bytes]) -> bool:
        if is_conditional := any(key.startswith(b"gci_") for key in qualifiers):
            self.document.skipped["general class inclusion"] += 1
        return is_conditional

    def _read_links(self, tag: str, kind: Link) -> None:
        document, clauses = self.document, self._clauses
        relations, targets = (clauses.get_tokens(tag, TERM, position=position) for position in (0, 1))
        names, has_target = targets.names, targets.codes >= 0
        if kind == Link.DEFINING:
            document.genera = clauses.make_pairs(relations.take(~has_target))
        for row, qualifiers in self._find_logical_qualifiers(targets):
            [(subject, target)] = clauses.make_pairs(targets.take(slice(row, row + 1)))
            relation = self._get_relation(names[relations.codes[row]])
            if relation in self._metadata_tags or not self._add_restrictions(subject, relation, target, qualifiers):
                targets.codes[row] = -1
            if kind == Link.DEFINING:
                document.partial_definitions.add(subject)
        for code in relations.take(targets.codes >= 0).list_used_codes():
            relation, pairs = self._get_relation(names[code]), clauses.make_pairs(targets.take(relations.codes == code))
            if relation == "is_a":
                document.parents.extend(pairs.subjects, pairs.values)
            elif relation not in self._metadata_tags:
                add_pairs(document.links, (relation, kind), pairs)

    def _add_restrictions(self, subject: str, relation: str, target: str, qualifiers: dict[bytes, bytes]) -> bool:
        """Record the restrictions in a link's qualifiers as axioms. Return whether the plain link holds as well."""
        if self._skip_if_conditional(qualifiers):
            return False
        restrictions: list[Axiom] = [
            (kind, int(qualifiers[key]), relation, target)
            for key, kind in _CARDINALITIES.items()
            if re.fullmatch(b"[0-9]{1,9}", qualifiers.get(key, b""))
        ]
        if qualifiers.get(b"all_only") == b"true":
            restrictions.append(("ObjectAllValuesFrom", relation, target))
        for restriction in restrictions:
            add_subclass_axiom(self.document, subject, restriction)
        return not restrictions or qualifiers.get(b"all_some") == b"true"

    def _read_class_axioms(self) -> None:
        document = self.document
        if (pairs := self._clauses.get_pairs("equivalent_to", TERM)).subjects:
            document.parents.extend(pairs.subjects + pairs.values, pairs.values + pairs.subjects)
        document.axioms += [("DisjointClasses", *pair) for pair in self._clauses.get_pairs("disjoint_from", TERM)]
        unions = defaultdict(list)
        for name, member in self._clauses.get_pairs("union_of", TERM):
            unions[name].append(member)
        document.axioms += [("EquivalentClasses", name, ("ObjectUnionOf", *parts)) for name, parts in unions.items()]

    def _read_property_values(self) -> None:
        """Read the names and definitions that a conversion from OWL left under their own properties."""
        clauses, idspaces = self._clauses, STANDARD_PREFIXES | self.document.idspaces
        properties = clauses.get_tokens("property_value", *ENTITIES)
        if not (names := {code: properties.names[code] for code in properties.list_used_codes()}):
            return
        from ontosim.ontology.builder.vocabularies import find_roles

        ids = {name: compress_iri(expand_curie(name, idspaces, "")) for name in names.values() if ":" in name}
        texts, lines = clauses.index.read(clauses.index.find("name", TYPEDEF), Syntax.UNQUOTED)
        labels = EncodedPairs(clauses.get_ids(lines.stanzas), texts)
        roles = find_roles(self.document, [*names.values(), *ids.values()], [labels])
        for code, name in names.items():
            role = roles.get(ids.get(name, name)) or roles.get(name, "")
            if role in (*LABEL_FIELDS, *SYNONYM_SCOPES, "definition", "notation"):
                values = clauses.index.read(properties.take(properties.codes == code).rest, Syntax.QUOTED)
                self._add_texts("other_label" if role in LABEL_FIELDS else role, *values)
