"""The ontologies of a catalog, and the concept that each IRI of a service denotes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ontosim._core.files import PathLike
from ontosim.errors import OptionError, emit_warning, format_truncated_list
from ontosim.formats.frames import is_frame
from ontosim.formats.source import resolve_path
from ontosim.ontology.identifiers import ONTOLOGY_SUFFIX, get_local_name
from ontosim.ontology.services import Catalogue, Service

if TYPE_CHECKING:
    from ontosim.formats.services.ontologies import ServiceConcepts
    from ontosim.measures.measure import Measure
    from ontosim.ontology.model import Ontology

type Ontologies = Ontology | PathLike | Iterable[PathLike] | None


def check_ontologies(ontologies: Any) -> Ontologies:
    """Return the `ontologies` argument, with a collection as a list. Raise `OptionError` for another type."""
    if ontologies is None or isinstance(ontologies, str | os.PathLike):
        return ontologies
    from ontosim.ontology.model import Ontology

    if isinstance(ontologies, Ontology):
        return ontologies
    paths = list(ontologies) if isinstance(ontologies, Iterable) and not is_frame(ontologies) else [ontologies]
    for path in (path for path in paths if not isinstance(path, str | os.PathLike)):
        raise OptionError(f"ontologies must be an Ontology, a path or a list of paths, got {type(path).__name__}.")
    return paths


class ConceptResolver:
    """Resolves the concept IRIs of `services`, and holds the measure that compares them, if one is named."""

    def __init__(
        self,
        services: Sequence[Service],
        header: Catalogue,
        ontologies: Ontologies,
        measure: PathLike | None,
        cache: bool,
    ) -> None:
        iris = sorted(_collect_concepts(services))
        if ontologies and not iris:
            emit_warning("No service parameter references a concept, so the ontologies are not used.")
        self.concepts = _load_concepts(services, iris, header, ontologies, cache) if iris else None
        self.measure: Measure | None = None
        if measure is not None:
            from ontosim.measures.measure import measure as make_measure

            if self.concepts is None:
                raise OptionError(f"measure={measure} needs concepts, but no ontology is loaded. Use --ontologies.")
            self.measure = make_measure(measure, self.concepts.ontology)
        self.names: dict[str, str] = {}
        self.names |= {iri: self.get_name(iri) for iri in iris}

    def find_index(self, iri: str) -> int | None:
        if self.concepts is None:
            return None
        return self.concepts.indices[iri] if iri in self.concepts.indices else self.concepts.find_index(iri)

    def get_name(self, iri: str) -> str:
        if iri in self.names:
            return self.names[iri]
        if self.concepts is None or (index := self.find_index(iri)) is None:
            return get_local_name(iri)
        from ontosim.measures.service_concept.names import get_concept_name

        return get_concept_name(self.concepts.ontology, index)

    def warn_unknown_concepts(self, requests: Sequence[Service]) -> None:
        """Warn about unresolved IRIs that were not reported when the catalog was built."""
        iris = _collect_concepts(requests).difference(self.names)
        if self.concepts and (unknown := sorted(iri for iri in iris if self.find_index(iri) is None)):
            emit_warning(
                f"The catalogue's ontologies lack {format_truncated_list(unknown, max_count=3)}, so names are "
                "compared. Pass requests= to ServiceCatalogue to load the ontologies that they reference."
            )


def _collect_concepts(services: Iterable[Service]) -> set[str]:
    return {iri for service in services for operation in service.operations for iri in operation.list_concepts()}


def _load_concepts(
    services: Sequence[Service], iris: list[str], header: Catalogue, ontologies: Ontologies, cache: bool
) -> ServiceConcepts | None:
    from ontosim.formats.services.ontologies import NoOntologyError, load_concepts

    try:
        return load_concepts(services, ontologies or [], candidate_paths=_list_candidates(header), cache=cache)
    except NoOntologyError:
        if ontologies:
            raise
    emit_warning(
        f"The services reference {len(iris):,} concepts, such as {iris[0]}, whose ontologies are not in "
        "the catalogue's directory. They are compared by name. Pass their directory with --ontologies."
    )
    return None


def _list_candidates(header: Catalogue) -> list[Path]:
    """Return the non-service files inside a catalog directory, and the ontology files next to the catalog."""
    if header.source in ("", "-") or not os.path.exists(path := resolve_path(header.source)):  # noqa: PTH110
        return []
    suffixes = {file: ONTOLOGY_SUFFIX.search(file.name) for file in sorted(path.parent.glob("*")) if file != path}
    # JSON and XML files next to a catalog are usually other services.
    siblings = [
        file for file, suffix in suffixes.items() if suffix and suffix[0].split(".")[1] not in ("json", "xml", "gz")
    ]
    return [path / name for name in header.skipped] + [file for file in siblings if file.is_file()]
