"""The unit of discovery: an operation together with its service."""

from typing import NamedTuple

from ontosim.ontology.services import Operation, Service


class OperationEntry(NamedTuple):
    """A text query is an entry with only a description."""

    service: Service
    operation: Operation

    @property
    def http_method(self) -> str:
        return self.operation.id.partition(" ")[0] if self.service.format in ("openapi", "postman") else ""

    @property
    def title(self) -> str:
        """The name and tags, and for an HTTP operation the id, which contains the path."""
        return " ".join([self.operation.name, self.operation.id if self.http_method else "", *self.operation.tags])


def make_text_entry(text: str) -> OperationEntry:
    return OperationEntry(Service(""), Operation("", description=text))


def list_entries(service: Service) -> list[OperationEntry]:
    operations = service.operations or (Operation("", description=service.description),)
    return [OperationEntry(service, operation) for operation in operations]
