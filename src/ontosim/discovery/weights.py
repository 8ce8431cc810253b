"""The tuned constants of discovery."""

from typing import NamedTuple


class DiscoveryWeights(NamedTuple):
    """Defaults are tuned on the collections of benchmarks/discovery.py."""

    # The text fields of an operation, relative to its description.
    title: float = 2
    shared_service_name: float = 0.3  # The name of a service with several operations.
    input_names: float = 0.3
    input_descriptions: float = 0.1
    output_names: float = 0.1
    field_names: float = 0.03

    clauses: float = 0.55  # The share of the best clause in the score of a query with several.
    clause_damping: float = 0.05  # Added to a clause's best score before dividing, so that a weak clause counts less.
    embedding_decay: float = 1.5  # The encoder's share falls with this power of 1 - the best TF-IDF score.
    example_embedding: float = 0.4  # The encoder's share for an example, whose best match is often its own copy.
    name_embedding: float = 0.4  # An operation's name vector, relative to its sentence vector.

    parameter_details: float = 0.3  # A parameter's description and fields, relative to its name.
    annotated_name: float = 0.5  # Scales the name score of annotated parameters, which links unconnected ontologies.
    text: float = 0.35  # The share of text in an example's score. The signature has the remainder.
    geometric_mean: float = 0.5  # The share in the signature of the geometric mean of inputs and outputs.
    conditions: float = 0.05  # The share of preconditions, and of effects, if both operations declare some.
