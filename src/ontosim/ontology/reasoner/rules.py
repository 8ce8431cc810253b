"""Normalize a Document's axioms into rules over indexed class expressions, for `saturation`.

As in ELK, an expression occurs *positively* on the superclass side of an axiom, where it is decomposed, and
*negatively* on the subclass side, where it is composed from its operands. An expression whose form has no
rule is treated as an atom.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple

from ontosim.ontology.axioms import NOTHING, RDFS, THING, Axiom, Expression
from ontosim.ontology.document import Document, Link

ONLY, SOME = 0, 1

# A step is one row of a join. A chain of n classes takes n * n in all.
_BASE_STEPS = 2_000_000
_STEPS_PER_EXPRESSION = 250


class StepLimitError(Exception):
    """Classification would take time out of proportion to the ontology."""


class Quantifier(NamedTuple):
    min_count: int  # The minimum cardinality, or ONLY for a universal restriction.
    role: int  # Properties have even indices; `role ^ 1` is the inverse.


type Restriction = tuple[Quantifier, int, int]  # Quantifier, filler and expression.


class _FormIndex(dict[Any, int]):
    """Assigns the next index to each new normalized expression."""

    def __init__(self, forms: list[Any]) -> None:
        super().__init__(zip(forms, range(len(forms)), strict=True))
        self.forms = forms

    def __missing__(self, form: Any) -> int:
        self[form] = index = len(self.forms)
        self.forms.append(form)
        return index


class Rules:
    """The rule tables of a Document. The first expression indices are those of `concepts`."""

    def __init__(self, document: Document, concepts: Sequence[str]) -> None:
        self.premises: list[int] = []  # premises[i] implies conclusions[i].
        self.conclusions: list[int] = []
        self.conjunctions: dict[int, frozenset[int]] = {}  # Operands of each negative intersection.
        self.disjoint_groups: defaultdict[int, list[int]] = defaultdict(list)  # By member.
        self.unions: dict[int, frozenset[int]] = {}  # Operands of each positive union.
        self.successors: list[Restriction] = []  # Positive restrictions.
        self.triggers: list[Restriction] = []  # Negative restrictions.
        self._forms: list[Any] = list(concepts)
        self._intern = _FormIndex(self._forms).__getitem__
        self._positive_queue: list[int] = []
        self._negative_queue: list[int] = []
        self._roles: dict[str, int] = {}
        self._role_parents: defaultdict[int, list[int]] = defaultdict(list)
        self._super_roles: dict[int, set[int]] = {}
        self._domains: defaultdict[int, list[int]] = defaultdict(list)
        self._inherited_domains: dict[int, int] = {}
        self._chains: set[tuple[int, int, int]] = set()
        self._functional: list[int] = []
        self._group_count = 0

        self.thing, self.nothing = self._intern(THING), self._intern(NOTHING)
        self._read_columns(document)
        for axiom in document.axioms:
            self._read_axiom(axiom)
        self._remaining_steps = _BASE_STEPS + _STEPS_PER_EXPRESSION * len(self._forms)
        self._index_expressions()
        self.expression_count = len(self._forms)

    def consume_budget(self, steps: int) -> None:
        self._remaining_steps -= steps
        if self._remaining_steps < 0:
            raise StepLimitError

    def entails(self, positive: Quantifier, negative: Quantifier) -> bool:
        if ONLY in (positive.min_count, negative.min_count):
            return positive.min_count == negative.min_count and positive.role in self._get_super_roles(negative.role)
        return positive.min_count >= negative.min_count and negative.role in self._get_super_roles(positive.role)

    def _read_columns(self, document: Document) -> None:
        intern = self._intern
        types = document.texts["type", ""]
        self.premises += map(intern, [*document.parents.subjects, *zip(repeat("Value"), types.subjects)])
        self.conclusions += map(intern, [*document.parents.values, *types.values])
        for (relation, link), pairs in document.links.items():
            if link == Link.SOME:
                role = self._intern_role(relation)
                restrictions = [self._intern_restriction(SOME, role, filler) for filler in map(intern, pairs.values)]
                self.premises += map(intern, pairs.subjects)
                self.conclusions += restrictions
                self._positive_queue += restrictions

    def _read_axiom(self, axiom: Axiom) -> None:
        intern_role, intern_expression = self._intern_role, self._intern_expression
        match axiom:
            case ("SubClassOf", subclass, superclass):
                self._add_inclusion(intern_expression(subclass), intern_expression(superclass))
            case ("EquivalentClasses", *members):
                for first, second in pairwise(map(intern_expression, members)):
                    self._add_inclusion(first, second)
                    self._add_inclusion(second, first)
            case ("DisjointClasses", *members):
                self._add_disjoint_group(map(intern_expression, members))
            case ("SubObjectPropertyOf", ("ObjectPropertyChain", *steps), super_role):
                if len(steps) == 2:
                    self._chains.add((intern_role(steps[0]), intern_role(steps[1]), intern_role(super_role)))
            case ("TransitiveObjectProperty", name):
                self._chains.add((intern_role(name), intern_role(name), intern_role(name)))
            case ("SubObjectPropertyOf" | "SubDataPropertyOf", child, parent):
                self._add_role_inclusion(intern_role(child), intern_role(parent))
            case ("EquivalentObjectProperties" | "EquivalentDataProperties", *members):
                for first, second in pairwise(map(intern_role, members)):
                    self._add_role_equivalence(first, second)
            case ("InverseObjectProperties", name, inverse):
                self._add_role_equivalence(intern_role(name), intern_role(inverse) ^ 1)
            case ("SymmetricObjectProperty", name):
                self._add_role_equivalence(intern_role(name), intern_role(name) ^ 1)
            case ("ObjectPropertyDomain" | "DataPropertyDomain", name, domain):
                self._domains[intern_role(name)].append(intern_expression(domain))
            case ("ObjectPropertyRange", name, range_):
                self._domains[intern_role(name) ^ 1].append(intern_expression(range_))
            case ("FunctionalObjectProperty" | "FunctionalDataProperty", name):
                self._functional.append(self._intern(("Most", 1, intern_role(name), self.thing)))

    def _intern_expression(self, expression: Expression) -> int:
        if isinstance(expression, str):
            return self._intern(expression)
        match expression:
            case ("ObjectSomeValuesFrom", name, str(filler)) if filler != RDFS + "Literal":  # Most frequent.
                return self._intern_restriction(SOME, self._intern_role(name), self._intern(filler))
            case ("ObjectIntersectionOf", *members):
                return self._intern_connective("And", map(self._intern_expression, members))
            case ("ObjectUnionOf", *members):
                return self._intern_connective("Or", map(self._intern_expression, members))
            case ("ObjectOneOf", *members):
                return self._intern_connective("Or", (self._intern(("Value", member)) for member in members))
            case ("ObjectComplementOf", member):
                return self._intern(("Not", self._intern_expression(member)))
            case ("ObjectHasValue" | "DataHasValue", name, value):
                return self._intern_restriction(SOME, self._intern_role(name), self._intern(("Value", value)))
            case (kind, name, filler) if kind.endswith("ValuesFrom"):
                min_count = SOME if "Some" in kind else ONLY
                return self._intern_restriction(min_count, self._intern_role(name), self._intern_filler(kind, filler))
            case (kind, int(count), name, *filler) if kind.endswith("Cardinality"):
                return self._intern_cardinality(
                    kind, count, self._intern_role(name), self._intern_filler(kind, *filler)
                )
        return self._intern(expression)

    def _intern_filler(self, kind: str, filler: Expression = THING) -> int:
        if filler in (THING, RDFS + "Literal"):
            return self.thing
        return self._intern(("Data", filler)) if kind.startswith("Data") else self._intern_expression(filler)

    def _intern_cardinality(self, kind: str, count: int, role: int, filler: int) -> int:
        bounds = []
        if "Max" not in kind and count > 0:
            bounds.append(self._intern_restriction(count, role, filler))
        if "Min" not in kind and count == 0:
            bounds.append(self._intern(("Not", self._intern_restriction(SOME, role, filler))))
        elif "Min" not in kind:
            bounds.append(self._intern(("Most", count, role, filler)))
        return self._intern_connective("And", bounds)

    def _intern_restriction(self, min_count: int, role: int, filler: int) -> int:
        return self._intern(("Has", min_count, role, filler))

    def _intern_connective(self, operator: str, members: Iterable[int]) -> int:
        neutral = self.thing if operator == "And" else self.nothing
        operands = frozenset(members) - {neutral}
        return self._intern((operator, operands)) if len(operands) > 1 else next(iter(operands), neutral)

    def _intern_role(self, name: Expression) -> int:
        if isinstance(name, tuple):
            return self._intern_role(name[1]) ^ 1
        return self._roles.setdefault(name, 2 * len(self._roles))

    def _add_role_inclusion(self, child: int, parent: int) -> None:
        self._role_parents[child].append(parent)
        self._role_parents[child ^ 1].append(parent ^ 1)

    def _add_role_equivalence(self, first: int, second: int) -> None:
        self._add_role_inclusion(first, second)
        self._add_role_inclusion(second, first)

    def _get_super_roles(self, role: int) -> set[int]:
        if role not in self._super_roles:
            self._super_roles[role] = super_roles = {role}
            stack = [role]
            while stack:
                parents = self._role_parents[stack.pop()]
                self.consume_budget(len(parents))
                stack += set(parents) - super_roles
                super_roles.update(parents)
        return self._super_roles[role]

    def _get_domain(self, role: int) -> int:
        if role not in self._inherited_domains:
            roles = self._get_super_roles(role)
            self.consume_budget(len(roles))
            domains = (domain for super_role in roles for domain in self._domains[super_role])
            self._inherited_domains[role] = self._intern_connective("And", domains)
        return self._inherited_domains[role]

    def _add_implication(self, premise: int, conclusion: int) -> None:
        self.premises.append(premise)
        self.conclusions.append(conclusion)

    def _add_inclusion(self, subclass: int, superclass: int) -> None:
        self._add_implication(subclass, superclass)
        self._negative_queue.append(subclass)
        self._positive_queue.append(superclass)

    def _add_disjoint_group(self, members: Iterable[int]) -> None:
        unique_members = set(members)
        for member in unique_members:
            self.disjoint_groups[member].append(self._group_count)
        self._group_count += 1
        self._negative_queue += unique_members

    def _index_expressions(self) -> None:
        self._chains |= {(second ^ 1, first ^ 1, super_role ^ 1) for first, second, super_role in self._chains}
        self._chains_by_super_role: defaultdict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for chain in self._chains:
            self.consume_budget(len(self._get_super_roles(chain[2])))
            for role in self._get_super_roles(chain[2]):
                self._chains_by_super_role[role].append(chain)
        positive: set[int] = set()
        negative: set[int] = set()
        while self._positive_queue or self._negative_queue:
            for queue, visited, index_expression in (
                (self._positive_queue, positive, self._index_positive),
                (self._negative_queue, negative, self._index_negative),
            ):
                for index in queue:  # Subexpressions are appended during iteration.
                    if index not in visited and not isinstance(self._forms[index], str):
                        visited.add(index)
                        index_expression(index)
                queue.clear()
        for bound in negative.intersection(self._functional):
            self._add_implication(self.thing, bound)

    def _index_positive(self, index: int) -> None:
        match self._forms[index]:
            case ("And", members):
                self.premises += [index] * len(members)
                self.conclusions += members
                self._positive_queue += members
            case ("Or", members):
                self.unions[index] = members
                self._positive_queue += members
            case ("Not", member):
                self._add_disjoint_group([index, member])
            case ("Has", min_count, role, filler):
                if (range_ := self._get_domain(role ^ 1)) != self.thing:
                    filler = self._intern_connective("And", [filler, range_])
                self.successors.append((Quantifier(min_count, role), filler, index))
                self._positive_queue.append(filler)
                if min_count != ONLY and (domain := self._get_domain(role)) != self.thing:
                    self._add_implication(index, domain)
                    self._positive_queue.append(domain)

    def _index_negative(self, index: int) -> None:
        match self._forms[index]:
            case ("And", members):
                self.conjunctions[index] = members
                self._negative_queue += members
            case ("Or", members):
                for member in members:
                    self._add_implication(member, index)
                self._negative_queue += members
            case ("Has", min_count, role, filler):
                self.triggers.append((Quantifier(min_count, role), filler, index))
                self._negative_queue.append(filler)
                if min_count == SOME:
                    self._index_negative_chains(index, role, filler)

    def _index_negative_chains(self, index: int, role: int, filler: int) -> None:
        """Unfold property chains one step at a time, so the closure of the links is never materialized."""
        # New expressions cost more than join steps.
        self.consume_budget(10 * len(self._chains_by_super_role[role]))
        for first, second, super_role in self._chains_by_super_role[role]:
            if super_role == role:
                rest = self._intern_restriction(SOME, second, filler)
                self.triggers.append((Quantifier(SOME, first), rest, index))
                self._negative_queue.append(rest)
            else:
                narrower = self._intern_restriction(SOME, super_role, filler)
                self._add_implication(narrower, index)
                self._negative_queue.append(narrower)
