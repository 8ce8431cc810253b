"""Resolve user-supplied names to concepts."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ontosim.ontology.document import Kind
from ontosim.ontology.identifiers import (
    compress_iri,
    get_local_name,
    is_iri,
    list_customary_curies,
    normalize_identifier,
    normalize_text,
)
from ontosim.ontology.store import EntityStore

Status = Literal["current", "label", "synonym", "alt_id", "replaced", "obsolete", "ambiguous", "unknown"]

_MAX_LISTED_CONCEPTS = 5

# An id with a label or other text: "label (ID)", "label [ID]", "ID label", "ID~label", "ID(source)", "P:ID", "..ID".
_ID = r"[A-Za-z][A-Za-z0-9]*[:_][A-Z]?\d+"
_match_id_after_text = re.compile(rf"(?P<text>.*?) ?[(\[](?P<id>{_ID})[)\]]").fullmatch
_match_id_before_text = re.compile(rf"(?:\.+|[A-Z]:)?(?P<id>{_ID})(?P<text>(?:[ ~^(]|: ).*|)").fullmatch
_match_id_after_label = re.compile(rf"(?P<text>.+?)(?: -|:)? (?P<id>{_ID})").fullmatch
_search_id = re.compile(r"\b[A-Za-z]+[:_]\d{3}").search
_search_negation = re.compile(r"\b(not?|absent|excluded|negated|negative|without|ruled out|denie[sd]|false)\b").search
_match_float_integer = re.compile(r"(\d+)\.0").fullmatch


class Resolution(NamedTuple):
    name: str
    status: Status
    concept_index: int | None = None
    candidates: tuple[int, ...] = ()
    reason: str = ""

    @property
    def is_redirected(self) -> bool:
        return self.status in ("alt_id", "replaced")


class _NameIndex:
    """A multimap from one kind of name, such as labels, to entity indices."""

    def __init__(self, entity_indices: Sequence[int], keys: Iterable[str]) -> None:
        self._entity_indices = entity_indices
        self._keys = list(keys)
        self._last_by_key = dict(zip(self._keys, entity_indices, strict=True))

    @cached_property
    def _earlier_by_key(self) -> dict[str, list[int]]:
        earlier: dict[str, list[int]] = {}
        for key, entity_index in zip(self._keys, self._entity_indices, strict=True):
            if self._last_by_key[key] != entity_index:
                earlier.setdefault(key, []).append(entity_index)
        return earlier

    def get(self, key: str) -> list[int]:
        return sorted({self._last_by_key[key], *self._earlier_by_key.get(key, ())}) if key in self._last_by_key else []


class Resolver:
    def __init__(self, store: EntityStore) -> None:
        self.store = store
        self._live = range(len(store))
        self._name_indexes: dict[object, _NameIndex] = {}

    def is_known_name(self, name: str) -> bool:
        """Return whether `name` is known, even if obsolete or ambiguous."""
        return self.resolve(name).status != "unknown"

    def is_plain_name(self, text: str) -> bool:
        """Like `is_known_name`, but false for an id with other text, which may be a table's next column."""
        return self.store.find_index(text) is not None or any(self._iter_matches(text.strip()))

    def resolve(self, name: str, kinds: Kind = Kind.CLASS) -> Resolution:
        """Try ids, then labels, local names and synonyms. The first kind of name that matches is used.

        Concepts are always searched. `kinds` adds properties or individuals, whose index is also `concept_index`.
        """
        text = name.strip()
        if (index := self.store.find_index(text)) is not None:
            return Resolution(text, "current", index)
        if not text:
            return Resolution(text, "unknown", reason="is empty")
        if match := next(self._iter_matches(text), None):
            resolution = self._build_resolution(text, match[0], self._add_native_matches(text, *match))
        else:
            resolution = self._resolve_embedded_id(text)
        if kinds is Kind.CLASS or resolution.is_redirected:
            return resolution
        return self._resolve_other_entity(resolution, kinds)

    def can_be_id(self, text: str) -> bool:
        """Return whether `text` matches other than as a label or synonym. Builds fewer indexes than `resolve`."""
        return self.store.find_index(text) is not None or any(
            self._iter_matches(text, excluded_statuses=("label", "synonym"))
        )

    def _iter_matches(self, text: str, excluded_statuses: Sequence[Status] = ()) -> Iterator[tuple[Status, list[int]]]:
        store, live = self.store, self._live
        id_key, text_key = _normalize_id(self._expand_prefix(text)), normalize_text(text)
        iri_key, curie_key = id_key if ":" in id_key else "", _normalize_id(text) if ":" in text else ""
        get_id, get_label = store.names.__getitem__, store.labels.__getitem__
        # The status, the lookup key, and a function that builds the index on first use.
        steps: tuple[tuple[Status, str, Callable[[], _NameIndex]], ...] = (
            ("label", text, lambda: _NameIndex(live, map(get_label, live))),
            ("current", id_key, lambda: _NameIndex(live, map(_normalize_id, store.numbers))),
            ("alt_id", id_key, lambda: self._index_field("alt_id", _normalize_id, self._obsolete)),
            ("obsolete", id_key, lambda: _NameIndex(self._obsolete, map(_normalize_id, map(get_id, self._obsolete)))),
            ("label", text, lambda: _NameIndex(live, map(get_local_name, store.numbers))),
            ("label", text_key, lambda: _NameIndex(live, map(normalize_text, map(get_label, live)))),
            ("label", text_key.replace(" ", "").replace("_", ""), self._index_normalized_local_names),
            ("synonym", text_key, self._index_exact_synonyms),
            ("synonym", text_key, lambda: self._index_field("synonym", normalize_text, [])),
            ("current", iri_key, lambda: _NameIndex(live, map(_normalize_id, map(store.iri, live)))),
            ("current", id_key, lambda: self._index_field("notation", _normalize_id, self._obsolete)),
            ("current", curie_key, lambda: self._customary_curies),
            ("obsolete", text_key.removeprefix("obsolete "), self._index_obsolete_labels),
        )
        for step, (status, key, build_index) in enumerate(steps):
            if key and status not in excluded_statuses:
                if step not in self._name_indexes:
                    self._name_indexes[step] = build_index()
                if matches := self._name_indexes[step].get(key):
                    yield status, matches

    def _add_native_matches(self, text: str, status: Status, matches: list[int]) -> list[int]:
        """An imported term must not outrank the ontology's own term of the same label on letter case alone."""
        names, prefix = self.store.names, self._native_prefix
        if status != "label" or any(_get_prefix(names[index]) == prefix for index in matches):
            return matches
        others = (index for _, indices in self._iter_matches(text, ("synonym", "obsolete")) for index in indices)
        return sorted({*matches, *(index for index in others if _get_prefix(names[index]) == prefix)})

    @cached_property
    def _native_prefix(self) -> str:
        sample = self.store.names[: len(self._live) : 1 + len(self._live) // 500]
        return Counter(map(_get_prefix, sample)).most_common(1)[0][0] if sample else ""

    def _resolve_embedded_id(self, text: str) -> Resolution:
        """Resolve an id that comes with other text, unless that text negates it or names another concept."""
        unknown = Resolution(text, "unknown", reason=f"is not a concept of {self.store.title}")
        if number := _match_float_integer(text):  # Data frames save the integer id 2 as 2.0.
            return self.resolve(number[1])._replace(name=text) if number[1] in self.store.numbers else unknown
        delimited_parts = _match_id_after_text(text) or _match_id_before_text(text)
        parts = delimited_parts or _match_id_after_label(text)
        if not parts or parts["id"] == text or _search_id(parts["text"]) or not self.is_plain_name(parts["id"]):
            return unknown
        resolution, label = self.resolve(parts["id"])._replace(name=text), parts["text"].strip(" ~^:-")
        index = resolution.concept_index
        if index is None or not label or resolution.is_redirected:
            is_negated = index is not None and _search_negation(label.casefold())
            return unknown if is_negated or not delimited_parts else resolution
        own_names = list(map(normalize_text, (self.store.labels[index], *self._get_texts("synonym", [index]))))
        if (key := normalize_text(label)) in own_names:
            return resolution
        if not delimited_parts:  # Other text before a bare id may be a table's previous column.
            return unknown
        if (negation := _search_negation(key)) and not any(negation[0] in name.split() for name in own_names):
            return unknown._replace(reason=f"has the negation {negation[0]!r}. Put it in a status column")
        for part in re.split(r"[,;|]", label):
            if (other := self.resolve(part)).status == "label" and other.concept_index != index:
                concepts = self._format_concepts([index, other.concept_index or 0])
                return unknown._replace(reason=f"has the id and the label of different concepts, {concepts}")
        return resolution

    def _resolve_other_entity(self, resolution: Resolution, kinds: Kind) -> Resolution:
        """An exact name outranks a concept that matches only without case: `author` and `Author` may both exist."""
        store, text, concept = self.store, resolution.name, resolution.concept_index
        if concept is not None and text in (store.labels[concept], store.iri(concept)):
            return resolution
        if kinds not in self._name_indexes:
            entries = [
                (index, key)
                for index in store.of_kind(kinds).tolist()
                if index not in self._live
                for name in (
                    store.iri(index),
                    store.names[index],
                    get_local_name(store.names[index]),
                    store.labels[index],
                )
                for key in (name, _make_normalized_key(name))
            ]
            self._name_indexes[kinds] = _NameIndex([index for index, _ in entries], (key for _, key in entries))
        for key in (self._expand_prefix(text), text, *([_make_normalized_key(text)] if concept is None else [])):
            if len(matches := self._name_indexes[kinds].get(key)) == 1:
                return Resolution(text, "current", matches[0])
        return resolution

    def format_error_message(self, resolution: Resolution) -> str:
        """Return why a name did not resolve, with suggestions."""
        message = f"{resolution.name!r} {resolution.reason}."
        if resolution.status != "unknown":
            return message
        suggestions = self._format_concepts(self.suggest_concepts([resolution.name])[0])
        return f"{message} Did you mean {suggestions}?" if suggestions else f"{message} Search with `ontosim find`."

    def suggest_concepts(self, names: Sequence[str]) -> list[list[int]]:
        """Return up to three plausible concepts for each of the unknown `names`."""
        from ontosim.grounding.lookup import suggest_concepts

        return suggest_concepts(self.store, names)

    def _build_resolution(self, name: str, status: Status, matches: list[int]) -> Resolution:
        live = [index for index in matches if index in self._live]
        if not live:
            return self._follow_replacements(name, matches)
        if len(set(self.store.taxonomy.component_index[live].tolist())) > 1:
            reason = f"names {len(live)} concepts: {self._format_concepts(live, use_full_ids=True)}. Give the id of one"
            return Resolution(name, "ambiguous", None, tuple(live), reason)
        reason = f"is an alternative id of {self._format_concepts(live[:1])}" if status == "alt_id" else ""
        return Resolution(name, status, live[0], reason=reason)

    def _follow_replacements(self, name: str, matches: list[int]) -> Resolution:
        seen = set(matches)
        while len(matches) == 1 and matches[0] not in self._live:
            successors = self._resolve_targets("replaced_by", matches)
            if len(successors) != 1 or successors[0] in seen:
                break
            matches = successors
            seen.update(matches)
        if len(matches) == 1 and matches[0] in self._live:
            return Resolution(name, "replaced", matches[0], reason=f"is replaced by {self._format_concepts(matches)}")
        targets = (n for field in ("replaced_by", "consider") for n in self._resolve_targets(field, matches))
        alternatives = [n for n in dict.fromkeys(targets) if n in self._live]
        advice = f". Consider {self._format_concepts(alternatives)}" if alternatives else ", with no successor"
        replacements = self._get_texts("replaced_by", matches)
        if external_ids := " or ".join(text for text in replacements if not self._lookup_id(text)):
            advice = f", and replaced by {external_ids}, which is not in it{advice if alternatives else ''}"
        return Resolution(name, "obsolete", None, tuple(alternatives), f"is obsolete in {self.store.title}{advice}")

    def _resolve_targets(self, field: str, entity_indices: list[int]) -> list[int]:
        return [index for text in self._get_texts(field, entity_indices) for index in self._lookup_id(text)[:1]]

    def _get_texts(self, field: str, entity_indices: list[int]) -> list[str]:
        return [text for index in entity_indices for text in self.store.facts(field).get_texts(index)]

    def _lookup_id(self, text: str) -> list[int]:
        return self._all_ids.get(_normalize_id(self._expand_prefix(text))) or self._customary_curies.get(
            _normalize_id(text)
        )

    def _format_concepts(self, indices: Sequence[int], use_full_ids: bool = False) -> str:
        names, labels = self.store.names, self.store.labels
        descriptions = [
            f"{labels[n]} ({names[n] if use_full_ids else get_local_name(names[n])})"
            for n in indices[:_MAX_LISTED_CONCEPTS]
        ]
        return " or ".join(descriptions) + (" and more" if len(indices) > _MAX_LISTED_CONCEPTS else "")

    def _expand_prefix(self, text: str) -> str:
        text = text.removeprefix("<").removesuffix(">")
        prefix, colon, local = text.partition(":")
        namespace = self._prefixes.get(prefix) or self._prefixes.get(prefix.casefold())
        return namespace + local if namespace and colon and not is_iri(text) else text

    @cached_property
    def _prefixes(self) -> dict[str, str]:
        declared: dict[str, str] = self.store.header["prefixes"] | self.store.header["xml_namespaces"]
        return {prefix.casefold(): namespace for prefix, namespace in declared.items()} | declared

    @cached_property
    def _obsolete(self) -> list[int]:
        kinds = self.store.kinds
        return np.flatnonzero((kinds & Kind.OBSOLETE.value > 0) & (kinds & Kind.CLASS.value > 0)).tolist()

    @cached_property
    def _all_ids(self) -> _NameIndex:
        indices, aliases = [*self._live, *self._obsolete], self.store.facts("alt_id")
        ids = [*(self.store.names[index] for index in indices), *aliases.texts]
        return _NameIndex([*indices, *aliases.entity_indices.tolist()], map(_normalize_id, ids))

    @cached_property
    def _customary_curies(self) -> _NameIndex:
        store = self.store
        indices = [*self._live, *self._obsolete]
        entries = [(index, curie) for index in indices for curie in list_customary_curies(store.iri(index))]
        return _NameIndex([index for index, _ in entries], (_normalize_id(curie) for _, curie in entries))

    def _index_normalized_local_names(self) -> _NameIndex:
        return _NameIndex(self._live, (get_local_name(name).casefold().replace("_", "") for name in self.store.numbers))

    def _index_exact_synonyms(self) -> _NameIndex:
        return self._index_field("synonym", normalize_text, [], self.store.synonym_details()[0] == "EXACT")

    def _index_obsolete_labels(self) -> _NameIndex:
        labels = (normalize_text(self.store.labels[index]) for index in self._obsolete)
        return _NameIndex(self._obsolete, (label.removeprefix("obsolete ") for label in labels))

    def _index_field(
        self, field: str, normalize: Callable[[str], str], obsolete: list[int], mask: np.ndarray | bool = True
    ) -> _NameIndex:
        values = self.store.facts(field)
        is_included = np.arange(len(self.store.kinds)) < len(self._live)
        is_included[obsolete] = True
        positions = np.flatnonzero(is_included[values.entity_indices] & mask)
        return _NameIndex(
            values.entity_indices[positions].tolist(), (normalize(values.texts[p]) for p in positions.tolist())
        )


def _get_prefix(name: str) -> str:
    return name.removesuffix(get_local_name(name)) if is_iri(name) else name.rpartition(":")[0]


def _make_normalized_key(name: str) -> str:
    """The leading space keeps these keys apart from exact names."""
    return name if is_iri(name) else " " + normalize_identifier(name)


def _normalize_id(text: str) -> str:
    """Return a key that is equal for GO:0008150, go_0008150 and the IRI."""
    if "/" in text:
        text = compress_iri(text.replace("https://", "http://", 1))
    return text.casefold().replace("_", ":").removeprefix("obo:")
