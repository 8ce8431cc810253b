"""Services reduced to the attributes that discovery compares."""

import json
import re
from collections.abc import Iterable, Sequence
from operator import attrgetter

from ontosim.ontology.services import Catalogue, Operation, Parameter, Service, walk_parameters

_ENVELOPE = re.compile(r"(results?|response|request)$|^(return|body|data|items|payload)$", re.IGNORECASE)


def flatten_catalog(catalog: Catalogue) -> Catalogue:
    return catalog._replace(services=tuple(map(flatten_service, catalog.services)))


def flatten_service(service: Service) -> Service:
    """Keep only the names of first-level fields.

    An envelope such as `results`, or a parameter with concepts only in nested fields, is replaced by its fields.
    """
    return service._replace(operations=tuple(map(_flatten_operation, service.operations)))


def _flatten_operation(operation: Operation) -> Operation:
    if not any(map(attrgetter("fields"), operation.parameters)):
        return operation
    inputs = _flatten_parameters(operation.inputs)
    if not operation.input_schema and [item.name for item in inputs] != [item.name for item in operation.inputs]:
        operation = operation._replace(input_schema=derive_input_schema(operation.inputs))
    return operation._replace(inputs=inputs, outputs=_flatten_parameters(operation.outputs))


def _flatten_parameters(parameters: Iterable[Parameter]) -> tuple[Parameter, ...]:
    flattened: list[Parameter] = []
    for parameter in parameters:
        has_nested_concepts = any(field.concepts for field in walk_parameters(parameter.fields))
        if parameter.fields and not parameter.concepts and (has_nested_concepts or _ENVELOPE.search(parameter.name)):
            flattened += _flatten_parameters(parameter.fields)
        else:
            flattened.append(parameter._replace(fields=tuple(Parameter(field.name) for field in parameter.fields)))
    return tuple(flattened)


def derive_input_schema(inputs: Sequence[Parameter]) -> str:
    """Return a JSON Schema of the names and descriptions. Types are omitted: records do not mark lists."""
    properties = {item.name: {"description": item.description} if item.description else {} for item in inputs}
    required = list(dict.fromkeys(item.name for item in inputs if item.required))
    return json.dumps({"type": "object", "properties": properties, "required": required}, ensure_ascii=False)
