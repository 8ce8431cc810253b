"""Saturate the rules to a fixpoint, as joins over arrays of facts.

A fact is a subsumption between an expression, its *context*, and another expression. The rules are the
completion rules of OWL 2 EL, plus sound rules for unions, cardinalities and universal restrictions. Each
round closes the facts under the implications, then derives new facts and implications from the other rules.
"""

from collections.abc import Collection, Mapping
from itertools import chain

import numpy as np

from ontosim._core.arrays import (
    Array,
    CsrMatrix,
    compute_indptr,
    concatenate_ranges,
    decode_pairs,
    encode_pairs,
    find_run_starts,
    is_in_sorted,
    lookup_indices,
    sort_unique,
)
from ontosim._core.jit import kernel, kernel_helper
from ontosim._core.key_set import KeySet
from ontosim.ontology.reasoner.rules import ONLY, Restriction, Rules

_STEPS_PER_JOIN = 100  # The fixed overhead of the NumPy calls.
_SCANS_PER_STEP = 20
_BATCH_STEPS = 1 << 18  # The budget is checked at least this often.
_NO_PAIRS = np.empty(0, dtype=np.int64)


def saturate(rules: Rules, concept_count: int) -> tuple[Array, Array]:
    """Return the sorted (concept, subsuming expression) pairs, including the reflexive ones."""
    facts = _Saturation(rules).compute_fixpoint(concept_count)
    return decode_pairs(facts[: np.searchsorted(facts, encode_pairs(np.array([concept_count]), 0)[0])])


def join_rows(rules: Rules, labels: Array, rows: Array, table: CsrMatrix) -> tuple[Array, Array]:
    """Pair each label with each entry of its row in `table`. The budget is charged before allocation."""
    starts = table.indptr[rows]
    lengths = table.indptr[1:][rows] - starts
    rules.consume_budget(_STEPS_PER_JOIN + int(lengths.sum()))
    return np.repeat(labels, lengths), table.indices[concatenate_ranges(starts, lengths)]


@kernel
def _close_contexts(
    derived: Array,
    indptr: Array,
    first_facts: Array,
    facts: Array,
    implied: CsrMatrix,
    last_context: Array,
    output: Array,
) -> tuple[int, int, int]:
    """For each context's run of `derived`, search `implied` breadth-first and append the new facts to `output`.

    Return the numbers of contexts done, of new facts, and of steps.
    """
    count = size = steps = 0
    while count < len(first_facts) and max(size, steps) < _BATCH_STEPS:
        context, head, position = derived[indptr[count]] >> 32, size, first_facts[count]
        while position < len(facts) and facts[position] >> 32 == context:
            last_context[facts[position] & 0xFFFFFFFF] = context
            position += 1
        for position in range(indptr[count], indptr[count + 1]):
            size = _append_fact(context, derived[position] & 0xFFFFFFFF, last_context, output, size)
        while head < size:
            premise = output[head] & 0xFFFFFFFF
            for position in range(implied.indptr[premise], implied.indptr[premise + 1]):
                size = _append_fact(context, implied.indices[position], last_context, output, size)
            steps += implied.indptr[premise + 1] - implied.indptr[premise]
            head += 1
        count += 1
    return count, size, steps


@kernel_helper
def _append_fact(context: int, expression: int, last_context: Array, output: Array, size: int) -> int:
    if last_context[expression] == context:
        return size
    last_context[expression] = context
    output[size] = context << 32 | expression
    return size + 1


class _Saturation:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._size = size = rules.expression_count
        self._facts, self._implications, self._seen_groups = KeySet(), KeySet(), KeySet()
        self._pending = _NO_PAIRS  # (context, conjunction) pairs whose watched operand holds.
        self._groups = self._build_table(rules.disjoint_groups)
        self._unions = self._build_table(rules.unions)
        self._operands = operands = self._build_table(rules.conjunctions)

        # Watch each conjunction's rarest operand: many definitions share a genus, but few a differentia.
        use_counts, min_counts = np.bincount(operands.indices)[operands.indices], np.full(size, size)
        np.minimum.at(min_counts, operands.row_indices, use_counts)
        self._watchers = operands.filter_entries(use_counts == min_counts[operands.row_indices]).transpose(size)

        self._quantifiers = sorted({row[0] for row in chain(rules.successors, rules.triggers)})
        self._positive, self._sources = self._group_by_filler(rules.successors)
        self._negative, self._triggers = self._group_by_filler(rules.triggers)

    def _build_table(self, rows: Mapping[int, Collection[int]]) -> CsrMatrix:
        row_indices = np.repeat(np.fromiter(rows, np.int64), np.fromiter(map(len, rows.values()), np.int64))
        return CsrMatrix.from_pairs(row_indices, np.fromiter(chain(*rows.values()), np.int64), self._size)

    def _group_by_filler(self, rows: list[Restriction]) -> tuple[Array, CsrMatrix]:
        """Return the quantifier and expression of each row, and the row indices of each filler."""
        indices = {quantifier: index for index, quantifier in enumerate(self._quantifiers)}
        quantifiers, fillers, expressions = zip(*rows, strict=True) if rows else ((), (), ())
        columns = np.array([lookup_indices(indices, quantifiers), expressions], dtype=np.int64)
        return columns, CsrMatrix.from_pairs(np.array(fillers, dtype=np.int64), np.arange(len(rows)), self._size)

    def _to_csr(self, sorted_keys: Array) -> CsrMatrix:
        self._rules.consume_budget((len(sorted_keys) + self._size) // _SCANS_PER_STEP)
        rows, columns = decode_pairs(sorted_keys)
        return CsrMatrix(compute_indptr(np.bincount(rows, minlength=self._size)), columns)

    def compute_fixpoint(self, concept_count: int) -> Array:
        rules = self._rules
        fillers = np.flatnonzero(self._sources.row_lengths)
        contexts = np.concatenate([np.arange(concept_count), fillers, self._unions.indices])
        derived = np.concatenate([encode_pairs(contexts, contexts), encode_pairs(contexts, rules.thing)])
        premises, conclusions = np.array([rules.premises, rules.conclusions], dtype=np.int64)
        self._implications.add(encode_pairs(premises, conclusions))
        while len(new := self._propagate_facts(derived)):
            contexts, expressions = decode_pairs(new)
            implications = [self._apply_restriction_rule(contexts, expressions), self._apply_union_rule()]
            derived = np.concatenate(
                [
                    self._add_implications(np.concatenate(implications)),
                    self._apply_conjunction_rule(contexts, expressions),
                    self._apply_disjointness_rule(contexts, expressions),
                ]
            )
        return self._facts.to_sorted_array()

    def _propagate_facts(self, derived: Array) -> Array:
        """Add facts and their consequences, and return the new ones."""
        implied, facts = self._to_csr(self._implications.to_sorted_array()), self._facts.to_sorted_array()
        derived, last_context = np.sort(derived), np.full(self._size, -1)
        indptr = np.append(find_run_starts(derived >> 32), len(derived))
        first_facts = np.searchsorted(facts, derived[indptr[:-1]] >> 32 << 32)
        batches, output, done = [_NO_PAIRS], np.empty(_BATCH_STEPS + self._size, dtype=np.int64), 0
        while done < len(first_facts):
            batch = indptr[done:], first_facts[done:]
            count, size, steps = _close_contexts(
                derived, *batch, facts, implied, last_context, output, steps=10 * len(derived)
            )
            self._rules.consume_budget(_STEPS_PER_JOIN + steps)
            batches.append(output[:size].copy())
            done += count
        return self._facts.add(np.concatenate(batches))

    def _add_implications(self, implications: Array) -> Array:
        """Add implications, and return the consequences of the new ones for the existing facts."""
        implied, facts = self._to_csr(self._implications.add(implications)), self._facts.to_sorted_array()
        self._rules.consume_budget(len(facts) // _SCANS_PER_STEP)
        affected = facts[(implied.row_lengths > 0)[decode_pairs(facts)[1]]]
        return encode_pairs(*join_rows(self._rules, *decode_pairs(affected), implied))

    def _apply_conjunction_rule(self, contexts: Array, expressions: Array) -> Array:
        watched = encode_pairs(*join_rows(self._rules, contexts, expressions, self._watchers))
        pending = sort_unique(np.concatenate([self._pending, watched]))
        pending = pending[~is_in_sorted(pending, self._facts.to_sorted_array())]  # Most are already asserted.
        contexts, conjunctions = decode_pairs(pending)
        positions, operands = join_rows(self._rules, np.arange(len(pending)), conjunctions, self._operands)
        is_satisfied = np.ones(len(pending), dtype=bool)
        is_satisfied[
            positions[~is_in_sorted(encode_pairs(contexts[positions], operands), self._facts.to_sorted_array())]
        ] = False
        self._pending = pending[~is_satisfied]
        return pending[is_satisfied]

    def _apply_disjointness_rule(self, contexts: Array, expressions: Array) -> Array:
        """A context subsumed by two members of a disjoint group is unsatisfiable."""
        if not len(self._groups.indices):
            return _NO_PAIRS
        memberships = np.sort(encode_pairs(*join_rows(self._rules, contexts, expressions, self._groups)))
        is_repeat = ~is_in_sorted(memberships, self._seen_groups.add(memberships))
        is_repeat[1:] |= memberships[1:] == memberships[:-1]
        return encode_pairs(decode_pairs(memberships[is_repeat])[0], self._rules.nothing)

    def _apply_restriction_rule(self, contexts: Array, expressions: Array) -> Array:
        """A positive restriction implies each negative restriction whose filler subsumes its own."""
        rules, quantifiers = self._rules, self._quantifiers
        is_filler = (self._sources.row_lengths > 0)[contexts]
        contexts, expressions = contexts[is_filler], expressions[is_filler]
        fillers, triggers = join_rows(rules, contexts, expressions, self._triggers)
        triggers, sources = join_rows(rules, triggers, fillers, self._sources)
        quantifier_pairs = encode_pairs(self._positive[0][sources], self._negative[0][triggers])
        unique_pairs = sort_unique(quantifier_pairs)
        rules.consume_budget(10 * len(unique_pairs))
        positive, negative = (map(quantifiers.__getitem__, indices.tolist()) for indices in decode_pairs(unique_pairs))
        is_entailed = is_in_sorted(
            quantifier_pairs, unique_pairs[np.fromiter(map(rules.entails, positive, negative, strict=True), bool)]
        )
        implications = encode_pairs(self._positive[1][sources[is_entailed]], self._negative[1][triggers[is_entailed]])

        sources = self._sources.take(contexts[expressions == rules.nothing]).indices
        needs_value = np.array([quantifiers[index].min_count != ONLY for index in self._positive[0][sources]], bool)
        return np.concatenate([implications, encode_pairs(self._positive[1][sources[needs_value]], rules.nothing)])

    def _apply_union_rule(self) -> Array:
        """An expression that subsumes every operand of a union subsumes the union."""
        unions = self._unions
        if not len(unions.indices):
            return _NO_PAIRS
        subsumers = self._to_csr(self._facts.to_sorted_array())
        candidates = np.sort(encode_pairs(*join_rows(self._rules, unions.row_indices, unions.indices, subsumers)))
        group_starts = find_run_starts(candidates)
        is_common = (
            np.diff(group_starts, append=len(candidates))
            == unions.row_lengths[decode_pairs(candidates[group_starts])[0]]
        )
        common: Array = candidates[group_starts[is_common]]
        return common
