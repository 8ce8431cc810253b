"""The server's tools. A docstring is the description that a client's model reads.

Client strings reach the library only as concepts, as lists, or through `text=`, so that none is read as a path.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from ontosim.discovery.catalog import ServiceCatalogue
from ontosim.grounding.grounder import Grounder
from ontosim.measures.comparison import Comparison
from ontosim.measures.measure import Measure
from ontosim.ontology.annotations import Annotations
from ontosim.ranking.ranker import rank
from ontosim.server.schemas import (
    Count,
    ExplainedPair,
    GroundedText,
    MinScore,
    Name,
    Names,
    OperationHit,
    OptionalNames,
    RankedEntity,
    Result,
    ScoredPair,
    Text,
)


class OntologyTools:
    def __init__(self, measure: Measure, grounder: Grounder) -> None:
        self._ontology, self._measure, self._grounder = measure.ontology, measure, grounder

    def ground(self, texts: Names, k: Count = 1, under: Name | None = None) -> Result[GroundedText]:
        """Map free texts, one term or phrase each, to concepts. `under` restricts them to one branch.

        Use it to find the concept ids for the other tools, and check the results that have `needs_review`.
        """
        return _build_result(GroundedText, self._grounder.ground(texts, k, under=under))

    def similar(self, concept: Name, k: Count = 10, under: Name | None = None) -> Result[ScoredPair]:
        """List the concepts most similar to a concept, given by id or exact label, optionally `under` another."""
        among = None if under is None else self._ontology.select(under=under)
        return _build_result(ScoredPair, self._measure.similar([self._ontology[concept]], k, among=among))

    def compare(self, a: Name, b: Name) -> Result[ExplainedPair]:
        """Score the semantic similarity of two concepts, given by id or exact label, and explain the score."""
        return _build_result(ExplainedPair, Comparison([self._measure], self._ontology[a], self._ontology[b]))


class AnnotationTools:
    def __init__(self, annotations: Annotations) -> None:
        self._annotations = annotations

    def rank(self, concepts: Names, excluded: OptionalNames = None, k: Count = 10) -> Result[RankedEntity]:
        """Rank annotated entities, such as diseases or genes, for observed concepts, such as a patient's phenotypes.

        Concepts are ids or exact labels. `excluded` lists those that were tested for and are absent.
        """
        ontology = self._annotations.ontology
        observed, absent = ([ontology[name] for name in names] for names in (concepts, excluded or []))
        return _build_result(RankedEntity, rank(observed, self._annotations, k, excluded=absent or None))


class CatalogTools:
    def __init__(self, catalogue: ServiceCatalogue) -> None:
        self._catalogue = catalogue

    def discover(self, text: Text, k: Count = 5, min_score: MinScore = 0) -> Result[OperationHit]:
        """Find the tools or API operations for a task, each with its description and input schema.

        Describe the task in words. Give several tasks as separate sentences.
        """
        hits = self._catalogue.discover(text=text, k=k, min_score=min_score, details=True)
        rows = (hit | {"input_schema": json.loads(hit["input_schema"])} for hit in hits if hit["score"] > 0)
        return _build_result(OperationHit, rows)


def _build_result[Row: BaseModel](model: type[Row], rows: Iterable[Mapping[str, Any]]) -> Result[Row]:
    cleaned = ({name: value if value == value else None for name, value in row.items()} for row in rows)  # NaN.
    return Result[model](results=list(map(model.model_validate, cleaned)), notes=[])  # type: ignore[valid-type]
