"""Immutable, format-independent records of service descriptions.

A parameter's fields form a tree of bounded size: a recursive type is truncated at its first recurrence.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Parameter(NamedTuple):
    name: str
    description: str = ""
    concepts: tuple[str, ...] = ()
    """Concept IRIs, as written in the file."""
    type_name: str = ""
    """Such as `string` or `Patient`. A list has the type and the fields of its items."""
    required: bool = True
    fields: tuple[Parameter, ...] = ()


class Atom(NamedTuple):
    """One atom of a precondition or an effect. Conjunction and disjunction are not distinguished."""

    predicate: str
    """An IRI or a name."""
    arguments: tuple[str, ...] = ()
    """Names of parameters or other variables, or constants."""
    negated: bool = False


class Operation(NamedTuple):
    id: str
    name: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    inputs: tuple[Parameter, ...] = ()
    outputs: tuple[Parameter, ...] = ()
    preconditions: tuple[Atom, ...] = ()
    effects: tuple[Atom, ...] = ()
    concepts: tuple[str, ...] = ()
    """IRIs that classify the operation itself, or its interface or service."""
    input_schema: str = ""
    """The JSON Schema of the inputs as JSON text, if the source declares one."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.inputs + self.outputs

    @property
    def sides(self) -> tuple[tuple[Parameter, ...] | tuple[Atom, ...], ...]:
        return self.inputs, self.outputs, self.preconditions, self.effects

    def list_concepts(self) -> list[str]:
        """Return the IRIs of the operation and of its parameters, with repeats."""
        return [*self.concepts, *[iri for parameter in self.parameters for iri in parameter.concepts]]


class Service(NamedTuple):
    id: str
    """The file name, followed by `#` and the server name if the file lists several. It is never used for scoring."""
    name: str = ""
    description: str = ""
    operations: tuple[Operation, ...] = ()
    format: str = ""
    """`owl-s`, `wsdl`, `openapi`, `postman` or `tools`; `text` for a text query, which has no operations."""
    imports: tuple[str, ...] = ()
    """IRIs of the ontologies that it imports."""


class Catalogue(NamedTuple):
    services: tuple[Service, ...]
    source: str = ""
    broken: tuple[tuple[str, str], ...] = ()
    """Each file that could not be read, with the reason."""
    skipped: tuple[str, ...] = ()
    """The files that are not service descriptions."""

    def __repr__(self) -> str:
        operation_count = sum(len(service.operations) for service in self.services)
        return f"<Catalogue {self.source}: {len(self.services):,} services, {operation_count:,} operations>"


def walk_parameters(parameters: Iterable[Parameter]) -> Iterator[Parameter]:
    """Yield the parameters and their nested fields in breadth-first order."""
    queue = list(parameters)
    for parameter in queue:
        yield parameter
        queue += parameter.fields
