"""Merge Documents, unifying the names of each entity."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from ontosim.ontology.builder.vocabularies import interpret_vocabularies
from ontosim.ontology.columns import Pairs
from ontosim.ontology.document import Document
from ontosim.ontology.identifiers import compress_iri, expand_curie, is_iri

_ID_VALUED_FIELDS = ("replaced_by", "consider", "type")


def merge_documents(documents: Sequence[Document], aliases: Mapping[str, str]) -> Document:
    """Merge `documents` under the first one's name and version. `aliases` maps file IRIs to canonical ones."""
    merged = Document()
    merged.name, merged.version = documents[0].name, documents[0].version
    merged.format = ", ".join(dict.fromkeys(document.format for document in documents))
    merged.is_classified = all(document.is_classified for document in documents)
    ids: dict[str, str] = {}
    for document in reversed(documents):
        merged.prefixes |= document.prefixes
        merged.xml_namespaces |= document.xml_namespaces
        merged.idspaces |= document.idspaces
    for document in documents:
        for name, iri in _get_explicit_iris(document).items():
            if merged.iris.setdefault(name, iri) == iri:
                ids.setdefault(iri, name)
    shorthands = {short: name for document in reversed(documents) for name, short in document.texts["shorthand", ""]}
    for document in documents:
        _add_document(merged, document, _NameMapping(document, ids, shorthands, aliases))
    interpret_vocabularies(merged)
    return merged


def _get_explicit_iris(document: Document) -> dict[str, str]:
    """Return the IRIs of the ids that other formats write as full IRIs."""
    if document.format not in ("obo", "rf2"):
        return document.iris
    names = chain(*document.declared.values(), document.parents.values)
    iris = {name: expand_curie(name, document.idspaces, document.name) for name in names if not is_iri(name)}
    return {name: iri for name, iri in iris.items() if ":" not in name or name.split(":")[0] in document.idspaces}


class _NameMapping(dict[str, str]):
    """Maps the names of one document to those of the merged document."""

    def __init__(
        self, document: Document, ids: dict[str, str], shorthands: dict[str, str], aliases: Mapping[str, str]
    ) -> None:
        super().__init__(shorthands if document.format == "obo" else {})
        self._document, self._ids, self._aliases = document, ids, aliases

    def __missing__(self, name: str) -> str:
        document = self._document
        prefix, colon, local = name.partition(":")
        if name in document.iris:
            iri = document.iris[name]
        elif colon and prefix in document.idspaces and not is_iri(name):
            iri = document.idspaces[prefix] + local
        else:
            address, separator, fragment = name.partition("#")
            iri = self._aliases.get(address, address) + separator + fragment
        self[name] = merged_name = self._ids.get(iri) or compress_iri(iri)
        return merged_name

    def rename_expression(self, value: Any) -> Any:
        if isinstance(value, tuple) and value[:1] != ("Literal",):
            return (*value[:1], *map(self.rename_expression, value[1:]))
        return self[value] if isinstance(value, str) else value


def _add_document(merged: Document, document: Document, names: _NameMapping) -> None:
    def extend_pairs(target: Pairs[Any], pairs: Pairs[Any], has_ids: bool = True) -> None:
        target.extend(map(rename, pairs.subjects), map(rename, pairs.values) if has_ids else pairs.values)

    rename = names.__getitem__
    for kind, members in document.declared.items():
        merged.declared[kind] += map(rename, members)
    for attribute in ("parents", "ancestors", "genera", "property_parents"):
        extend_pairs(getattr(merged, attribute), getattr(document, attribute))
    merged.partial_definitions.update(map(rename, document.partial_definitions))
    for predicate, literals in document.literals.items():
        extend_pairs(merged.literals[rename(predicate)], literals, has_ids=False)
    for predicate, pairs in document.statements.items():
        extend_pairs(merged.statements[rename(predicate)], pairs)
    for (relation, link), pairs in document.links.items():
        extend_pairs(merged.links[rename(relation), link], pairs)
    for (field, language), pairs in document.texts.items():
        extend_pairs(merged.texts[field, language], pairs, field in _ID_VALUED_FIELDS)
    merged.axioms += map(names.rename_expression, document.axioms)
    merged.imports += [iri for iri in document.imports if iri not in merged.imports]
    merged.skipped += document.skipped
