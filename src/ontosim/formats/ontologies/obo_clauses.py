"""The clauses of an OBO file as columns by tag: each value with the id of its stanza."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from operator import call
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, compute_indptr
from ontosim._core.spans import Texts
from ontosim._core.threads import map_on_threads
from ontosim.errors import InputError
from ontosim.formats.ontologies.obo_lines import HEADER, INSTANCE, OTHER, TERM, TYPEDEF, LineIndex, Lines, Syntax
from ontosim.ontology.axioms import OWL, STANDARD_PREFIXES
from ontosim.ontology.columns import Codes, EncodedPairs, Pairs, encode_texts
from ontosim.ontology.identifiers import compress_iri

ENTITIES = TERM, TYPEDEF, INSTANCE
_MIN_PARALLEL_BYTES = 1 << 22

# The specification allows applications to ignore these header clauses.
SKIPPED_TAGS = ["owl-axioms", "treat-xrefs-as-genus-differentia", "treat-xrefs-as-reverse-genus-differentia"]
SKIPPED_TAGS += [f"treat-xrefs-as-{name}" for name in ("is_a", "equivalent", "has-subclass", "relationship")]
_HEADER_TAGS = "ontology", "data-version", "date", "import", "idspace", "default-namespace"
_UNQUOTED_TAGS = "name", "comment"
_QUOTED_TAGS = "def", "synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym"
_TWO_TOKEN_TAGS = "relationship", "intersection_of", "holds_over_chain"
# The tags of a group are read together and share one list of names.
_TOKEN_GROUPS = [
    ["id", "is_a", *_TWO_TOKEN_TAGS, "equivalent_to", "disjoint_from", "union_of", "instance_of"],
    ["xref", "xref_analog", "xref_unknown", "alt_id", "replaced_by", "consider", "use_term"],
    ["namespace", "subset", "property_value", "inverse_of", "domain", "range", "transitive_over"],
    ["is_obsolete", "is_metadata_tag", "is_transitive", "is_symmetric", "is_functional", "is_inverse_functional"],
]


class Tokens(NamedTuple):
    """One token of each of some lines, and the rest of the lines."""

    names: list[str]
    codes: Array  # -1 where a line has no token.
    rest: Lines

    def take(self, rows: Array | slice) -> Tokens:
        return Tokens(self.names, self.codes[rows], self.rest.take(rows))

    def list_used_codes(self) -> list[int]:
        codes: list[int] = np.flatnonzero(np.bincount(self.codes + 1)[1:]).tolist()
        return codes


class Clauses:
    def __init__(self, data: bytes | memoryview) -> None:
        token_tags = (tag for group in _TOKEN_GROUPS for tag in group)
        self.index = LineIndex(data, [*SKIPPED_TAGS, *_HEADER_TAGS, *_UNQUOTED_TAGS, *_QUOTED_TAGS, *token_tags])
        if (header_ids := self.get_header_values("id")) and self.get_header_values("name"):
            raise InputError(f"The term {header_ids[0]!r} is in the header. Add a [Term] line above it.")
        self.idspaces = {words[0]: words[1] for words in map(str.split, self.get_header_values("idspace")) if words[1:]}
        self._tokens: dict[tuple[str, int], Tokens] = {}  # By tag and position in the line.
        self.texts: dict[str, tuple[Texts, Lines]] = {}
        tasks: list[Callable[[], None]] = [partial(self._read_tokens, group) for group in _TOKEN_GROUPS]
        tasks += [partial(self._read_texts, tag) for tag in (*_QUOTED_TAGS, *_UNQUOTED_TAGS)]
        list((map_on_threads if len(data) >= _MIN_PARALLEL_BYTES else map)(call, tasks))
        self._ids = self._read_stanza_ids()

    def get_header_values(self, tag: str) -> list[str]:
        return self.index.read(self.index.find(tag, HEADER), Syntax.UNQUOTED)[0].to_list()

    def get_tokens(self, tag: str, *kinds: int, position: int = 0) -> Tokens:
        """Return the tokens of the lines with `tag` in stanzas of these kinds."""
        tokens = self._tokens[tag, position]
        return tokens.take(self.index.select_rows(tokens.rest.stanzas, kinds))

    def get_ids(self, stanzas: Array) -> Codes:
        return self._ids.take(stanzas)

    def rename_stanza(self, stanza: int, name: str) -> None:
        self._ids.codes[stanza] = len(self._ids.names)
        self._ids.names.append(name)

    def make_pairs(self, tokens: Tokens) -> Pairs:
        """Pair each token with the id of its stanza."""
        rows = np.flatnonzero(tokens.codes >= 0)
        return EncodedPairs(self.get_ids(tokens.rest.stanzas[rows]), Codes(tokens.names, tokens.codes[rows]))

    def get_pairs(self, tag: str, *kinds: int) -> Pairs:
        return self.make_pairs(self.get_tokens(tag, *kinds))

    def _read_tokens(self, tags: Sequence[str]) -> None:
        lines = {(tag, 0): self.index.find(tag, *ENTITIES) for tag in tags}
        lines |= {(tag, 1): self.index.read(lines[tag, 0], Syntax.TOKEN)[1] for tag in tags if tag in _TWO_TOKEN_TAGS}
        tokens = self._encode_tokens(Lines(*map(np.concatenate, zip(*lines.values(), strict=True))))
        bounds = pairwise(compute_indptr(np.array([len(tag_lines.stanzas) for tag_lines in lines.values()])))
        self._tokens.update({key: tokens.take(slice(*span)) for key, span in zip(lines, bounds, strict=True)})

    def _read_texts(self, tag: str) -> None:
        syntax = Syntax.UNQUOTED if tag in _UNQUOTED_TAGS else Syntax.QUOTED
        self.texts[tag] = self.index.read(self.index.find(tag, *ENTITIES), syntax)

    def _encode_tokens(self, lines: Lines) -> Tokens:
        texts, rest = self.index.read(lines, Syntax.TOKEN)
        names, codes = encode_texts(texts)
        codes[texts.lengths == 0] = -1
        if "/" in (text := "".join(names)) or "owl:" in text:
            names = [self._normalize_id(name) if "/" in name or "owl:" in name else name for name in names]
        return Tokens(names, codes, rest)

    def _normalize_id(self, name: str) -> str:
        """Give an IRI the form of its prefixed id, and OWL's own classes the form of their IRI."""
        if name.startswith("owl:"):
            return OWL + name.removeprefix("owl:")
        name = compress_iri(name)
        curies = (
            f"{prefix}:{name.removeprefix(namespace)}"
            for prefix, namespace in self.idspaces.items()
            if name.startswith(namespace) and prefix not in STANDARD_PREFIXES
        )
        return min(curies, key=lambda curie: len(curie.partition(":")[2]), default=name)

    def _read_stanza_ids(self) -> Codes:
        kinds, (names, codes, rest) = self.index.kinds, self._tokens["id", 0]
        ids = Codes(names, np.full(len(kinds), -1))
        ids.codes[rest.stanzas] = codes
        counts = np.bincount(rest.stanzas, minlength=len(kinds))
        if len(invalid := np.flatnonzero((kinds != HEADER) & (kinds != OTHER) & ((counts > 1) | (ids.codes < 0)))):
            problem = "has two ids. Is a [Term] line missing?" if counts[invalid[0]] > 1 else "has no id. Add one."
            raise InputError(f"The stanza at line {self.index.get_line_number(int(invalid[0]))} {problem}")
        return ids
