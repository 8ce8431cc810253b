"""The bounded arguments and the structured results of the server's tools."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

_MAX_NAME_LENGTH, _MAX_TEXT_LENGTH, _MAX_ITEMS = 1_000, 10_000, 100

Name = Annotated[str, Field(min_length=1, max_length=_MAX_NAME_LENGTH)]
Names = Annotated[list[Name], Field(min_length=1, max_length=_MAX_ITEMS)]
OptionalNames = Annotated[list[Name] | None, Field(max_length=_MAX_ITEMS)]
Text = Annotated[str, Field(min_length=1, max_length=_MAX_TEXT_LENGTH)]
Count = Annotated[int, Field(ge=1, le=_MAX_ITEMS, strict=True, description="The maximum number of results.")]
MinScore = Annotated[float, Field(ge=0, le=1, description="Omit results with a lower score.")]


class Result[Row: BaseModel](BaseModel):
    results: list[Row]
    notes: list[str] = Field(description="Warnings about this call.")


class GroundedText(BaseModel):
    text: str
    rank: int
    concept_id: str = Field(description="Empty if no concept matches.")
    concept_label: str
    score: float
    reason: str
    needs_review: bool


class ScoredPair(BaseModel):
    subject_id: str
    subject_label: str
    object_id: str
    object_label: str
    score: float


class ExplainedPair(ScoredPair):
    measure: str
    reason: str
    object_rank: int | None = Field(description="The object's rank among the neighbors of the subject.")
    subject_rank: int | None


class RankedEntity(BaseModel):
    rank: int
    entity_id: str
    entity_label: str
    score: float
    p_value: float | None = None
    reason: str


class OperationHit(BaseModel):
    rank: int
    service_id: str
    operation_id: str
    score: float
    description: str
    input_schema: dict[str, Any]
