"""Expansion of mutually recursive XML Schema or JSON Schema types into field trees of bounded size."""

from collections.abc import Callable, Hashable
from functools import cache

from ontosim.errors import InputError
from ontosim.ontology.services import Parameter

MAX_DEPTH = 50
MAX_FIELDS = 1_000
MAX_STEPS = 5_000_000
# Above this tree size, a type that is already expanded is not expanded again.
_MAX_SIZE_WITH_REPEATS = 100
# The field budget shared by all trees of one file.
_MAX_FIELDS_PER_FILE = 1_000_000

type Member[Shape: Hashable] = tuple[Parameter, Shape | None]
"""A parameter without its fields, and the key of the type that defines them."""


class TypeExpander[Shape: Hashable]:
    def __init__(self, get_members: Callable[[Shape], list[Member[Shape]]], operation_count: int) -> None:
        self._get_members = cache(get_members)
        self._max_fields = min(MAX_FIELDS, _MAX_FIELDS_PER_FILE // (2 * operation_count + 1))
        self._trees: dict[Shape, tuple[Parameter, ...]] = {}
        self._step_count = 0

    def consume_budget(self, step_count: int) -> None:
        self._step_count += step_count
        if self._step_count > MAX_STEPS:
            raise InputError(f"Expanding its types takes more than {MAX_STEPS:,} steps. Split the file.")

    def expand_member(self, member: Member[Shape]) -> Parameter:
        parameter, type_key = member
        if type_key is None:
            return parameter
        if type_key not in self._trees:
            self._trees[type_key] = self._expand_type(type_key)
        return parameter._replace(fields=self._trees[type_key])

    def _expand_type(self, root: Shape) -> tuple[Parameter, ...]:
        """Expand breadth-first, so that the limits truncate the deepest fields."""
        queue: list[tuple[tuple[Shape, ...], int, int]] = [((root,), 0, 0)]  # Path, parent, position.
        size, visited = len(self._get_members(root)), {root}
        fields: list[list[Parameter]] = []
        for parent, (path, _, _) in enumerate(queue):
            members = self._get_members(path[-1])
            fields.append([parameter for parameter, _ in members])
            for position, (_, type_key) in enumerate(members if len(path) < MAX_DEPTH else ()):
                if type_key is None or (type_key in visited and (size > _MAX_SIZE_WITH_REPEATS or type_key in path)):
                    continue
                if (new_size := size + len(self._get_members(type_key))) <= self._max_fields:
                    size = new_size
                    visited.add(type_key)
                    queue.append(((*path, type_key), parent, position))
        self.consume_budget(size)
        for _, parent, position in reversed(queue[1:]):
            fields[parent][position] = fields[parent][position]._replace(fields=tuple(fields.pop()))
        return tuple(fields[0])
