"""A hierarchy table while it is being read: its columns by role, and the statements found so far."""

import re

from ontosim.errors import InputError
from ontosim.formats.cells import match_id, match_number
from ontosim.formats.ontologies.edges import Edge
from ontosim.formats.ontologies.hierarchies.roles import assign_named_roles
from ontosim.formats.overrides import IGNORE_ROLE, is_overridden_by_number
from ontosim.formats.tables import RawTable


class HierarchyTable:
    def __init__(self, raw: RawTable) -> None:
        self.raw, self.body, self.header = raw, raw.without_header(), raw.get_row(0)
        self.roles = assign_named_roles(raw)
        self.used_columns = set(self.roles.get(IGNORE_ROLE, ()))
        self.ids: list[str] = []
        """The concept that each row describes."""
        self.other_concepts: list[str] = []
        self.edges: list[Edge] = []
        self.texts: list[tuple[str, str, str, str]] = []
        """Field, language, id and text."""
        self.skipped_expression_count = 0
        numbered = [index for role, indices in self.roles.items() if is_overridden_by_number(role) for index in indices]
        if not raw.has_header and any(self._is_data_cell(self.header[index], numbered) for index in numbered):
            self.read_first_row_as_data()

    def read_first_row_as_data(self) -> None:
        self.body, self.header = self.raw, [""] * len(self.header)

    def use_cells(self, role: str) -> list[str] | None:
        """Return the first column of `role`, if it has one, and mark that column as used."""
        if role not in self.roles:
            return None
        self.used_columns.add(self.roles[role][0])
        return self.body.columns[self.roles[role][0]]

    def use_columns(self, role: str) -> list[list[str]]:
        self.used_columns.update(self.roles.get(role, ()))
        return [self.body.columns[index] for index in self.roles.get(role, ())]

    def list_unassigned_columns(self) -> list[int]:
        assigned = {index for indices in self.roles.values() for index in indices}
        return [index for index in range(len(self.header)) if index not in assigned]

    def read_ids(self) -> None:
        ids = self.use_cells("child") or []
        if "" in ids:
            location = self.body.format_location(ids.index(""))
            raise InputError(f"The row on {location} has no child. Fill it in or remove the row.")
        self.ids = [id_[:-2] for id_ in ids] if all(re.fullmatch(r"\d+\.0", id_) for id_ in ids) else ids

    def _is_data_cell(self, cell: str, indices: list[int]) -> bool:
        is_repeated = any(other.startswith(cell) for index in indices for other in self.body.columns[index])
        return bool(is_repeated or match_id(cell) or match_number(cell))
