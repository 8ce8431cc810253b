"""Mutually exclusive terms, which rule out a match however similar the rest of two names is."""

import re

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, encode_pairs, is_in
from ontosim._core.jit import kernel
from ontosim._core.prefetching import prefetch_next_rows
from ontosim.engine.parallel import run_blocks_parallel, split_range
from ontosim.text.hashing import HASH_BASE

# Terms are normalized. A slash separates the poles of a family, and a comma the synonyms of one pole.
_ANTONYM_GROUPS = """left/right upper/lower top/bottom inner/outer internal/external anterior/posterior
superior/inferior front/back north/south/east/west northern/southern/eastern/western male/female
positive/negative increased,increase,elevated,high/decreased,decrease,reduced,low large/small major/minor
minimum,min/maximum,max early/late start/end input/output import/export alpha/beta/gamma/delta/epsilon
proximal/distal medial/lateral dorsal/ventral ascending/descending afferent/efferent acute/chronic benign/malignant
dominant/recessive primary/secondary/tertiary mild/moderate/severe long/short before/after indoor/outdoor
link,linke,linker/recht,rechte,rechter gauche/droit,droite izquierdo,izquierda/derecho,derecha"""
_ANTONYM_PREFIXES = "hyper/hypo macro/micro inter/intra/extra endo/exo/ecto pre/post over/under supra/infra ab/ad"
_FAMILY_BY_TERM = {term: group for group in _ANTONYM_GROUPS.split() for term in re.split("[/,]", group)}
_POLE_BY_TERM = {term: pole for pole in re.split(r"[/\s]", _ANTONYM_GROUPS) for term in pole.split(",")}
_FAMILY_BY_PREFIX = {prefix: group for group in _ANTONYM_PREFIXES.split() for prefix in group.split("/")}
_PREFIX = re.compile(f"(hemi|pseudo|)({'|'.join(_FAMILY_BY_PREFIX)})")
_BATCH_SIZE = 1 << 17

SIGNS = ("positive", "negative")
NEGATIONS = ("no", "non", "not", "without")


def get_antonym_family(term: str) -> str:
    """Return the name of the family of mutually exclusive terms that `term` is in, or ""."""
    if term.isdigit() or (len(term) == 1 and term.isascii()):
        return "number" if term.isdigit() else "letter"
    if term not in _FAMILY_BY_TERM and (prefix := _PREFIX.match(term)):
        return f"{prefix[1]}/{_FAMILY_BY_PREFIX[prefix[2]]}/{term[prefix.end() :]}"
    return _FAMILY_BY_TERM.get(term, "")


class AntonymIndex:
    """Families of mutually exclusive terms: numbers, single letters, and each listed group."""

    def __init__(self, vocabulary: list[str], *, is_enabled: bool = True) -> None:
        family_ids, pole_ids = {"": 0}, {"": 0}
        families = [family_ids.setdefault(get_antonym_family(term), len(family_ids)) for term in vocabulary]
        self._families = np.array(families, np.int64) * is_enabled
        self._poles = np.zeros(len(vocabulary), np.int64)
        for index in np.flatnonzero(self._families).tolist():
            term = vocabulary[index]
            self._poles[index] = pole_ids.setdefault(_POLE_BY_TERM.get(term, term), len(pole_ids))
        self._is_symbol = np.isin(self._families, [family_ids.get(family, -1) for family in ("number", "letter")])
        self._is_sign = self._families == family_ids.get("/".join(SIGNS), -1)
        self._is_negation = np.array([term in NEGATIONS for term in vocabulary], dtype=bool) & is_enabled

    def find_conflicts(self, left: CsrMatrix, right: CsrMatrix) -> tuple[Array, Array]:
        """Return, for each pair of term rows, whether they conflict and whether that is their only difference."""
        rows = np.arange(left.row_count)
        return self.find_pair_conflicts(left, right, rows, rows)

    def find_pair_conflicts(
        self, left: CsrMatrix, right: CsrMatrix, first: Array, second: Array
    ) -> tuple[Array, Array]:
        """Return the same for the pairs of rows `left[first[i]]` and `right[second[i]]`."""
        is_conflict, is_only_difference = np.zeros((2, len(first)), dtype=bool)
        flags = self._families, self._poles, self._is_symbol, self._is_negation
        left, right = (CsrMatrix(rows.indptr, rows.indices.astype(np.int32, copy=False)) for rows in (left, right))

        def compare_batch(batch: slice) -> None:
            family_stamps, family_poles = np.full((2, 2, self._families.max(initial=0) + 1), -1)
            stamps = np.full((2, len(self._families)), -1), family_stamps, family_poles
            outputs = is_conflict[batch], is_only_difference[batch]
            _find_conflicts(left, right, first[batch], second[batch], *flags, *stamps, *outputs, steps=30 * len(first))

        run_blocks_parallel(compare_batch, split_range(len(first), _BATCH_SIZE), "Finding opposites")
        return is_conflict, is_only_difference

    def find_reversals(self, left: CsrMatrix, right: CsrMatrix) -> Array:
        """Return whether each pair of term sequences binds a sign or a symbol differently.

        That is a term with opposite signs, as in "CD4+ CD8-" and "CD4- CD8+", or adjacent symbols in opposite order,
        as in "C3" and "3C". The sequences may differ in other terms.
        """
        (rows, bigrams, slots), (_, other_bigrams, other_slots) = map(self._hash_bigrams, (left, right))
        other_slots = other_slots[~is_in(other_bigrams, bigrams)]
        is_reversed = np.zeros(left.row_count, dtype=bool)
        is_reversed[rows[is_in(slots, other_slots) & ~is_in(bigrams, other_bigrams)]] = True
        return is_reversed

    def _hash_bigrams(self, sequences: CsrMatrix) -> tuple[Array, Array, Array]:
        """Return the row of each signed term or symbol pair, its hash, and a hash that ignores its sign or order."""
        rows, terms = sequences.row_indices, sequences.indices
        is_symbol, is_signed = self._is_symbol[terms], self._is_sign[terms[1:]]
        starts = np.flatnonzero((is_signed | (is_symbol[:-1] & is_symbol[1:])) & (rows[:-1] == rows[1:]))
        rows, first, second, is_signed = rows[starts], terms[starts], terms[starts + 1], is_signed[starts]

        def hash_pairs(a: Array, b: Array) -> Array:
            hashes: Array = encode_pairs(rows, a).astype(np.uint64) * HASH_BASE + b.astype(np.uint64)
            return hashes

        lower = np.where(is_signed, first, np.minimum(first, second))
        upper = np.where(is_signed, len(self._families), np.maximum(first, second))
        return rows, hash_pairs(first, second), hash_pairs(lower, upper)


@kernel
def _find_conflicts(
    left: CsrMatrix,
    right: CsrMatrix,
    first: Array,
    second: Array,
    families: Array,
    poles: Array,
    is_symbol: Array,
    is_negation: Array,
    term_stamps: Array,
    family_stamps: Array,
    family_poles: Array,
    is_conflict: Array,
    is_only_difference: Array,
) -> None:
    """A stamp is the last pair in which a term occurred on a side, or in which a family occurred unshared.

    `family_poles` holds the pole of that unshared occurrence, or -1 if it had several.
    """
    for pair in range(len(first)):
        prefetch_next_rows(right, second, pair)
        sides = (
            left.indices[left.indptr[first[pair]] : left.indptr[first[pair] + 1]],
            right.indices[right.indptr[second[pair]] : right.indptr[second[pair] + 1]],
        )
        for side in range(2):
            for term in sides[side]:
                term_stamps[side, term] = pair
        for side in range(2):
            for term in sides[side]:
                if term_stamps[1 - side, term] != pair:
                    family = families[term]
                    is_mixed = family_stamps[side, family] == pair and family_poles[side, family] != poles[term]
                    family_stamps[side, family], family_poles[side, family] = pair, -1 if is_mixed else poles[term]
        antonym_count = other_count = symbol_sides = negated_sides = 0
        for side in range(2):
            for term in sides[side]:
                if term_stamps[1 - side, term] == pair:
                    continue
                family = families[term]
                if family and family_stamps[1 - side, family] == pair and family_poles[1 - side, family] != poles[term]:
                    antonym_count += 1
                elif is_negation[term]:
                    negated_sides |= 1 << side
                else:
                    other_count += 1
                    symbol_sides |= int(is_symbol[term]) << side
        # A number and a letter conflict only if nothing else differs, as in "chromosome X" and "chromosome 10". The
        # same holds for a negation, since "non member" may equal "nonmember".
        is_symbol_swap = other_count == 2 and symbol_sides == 3
        is_only = is_symbol_swap or (other_count == 0 and (antonym_count > 0 or 0 < negated_sides < 3))
        is_conflict[pair], is_only_difference[pair] = is_only or antonym_count > 0, is_only
