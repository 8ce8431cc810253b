"""Earlier decisions about texts."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, cast

from ontosim.errors import OptionError
from ontosim.formats.frames import is_frame
from ontosim.formats.inputs.texts import Decision, read_decisions
from ontosim.formats.source import TableInput
from ontosim.ontology.identifiers import normalize_text
from ontosim.ontology.model import Name, Ontology

type KnownInput = TableInput | Mapping[str, Name] | Iterable[tuple[str, Name]]


class KnownTexts:
    """Accepted and rejected concepts by normalized text. A rejection cancels the earlier acceptances of its pair."""

    def __init__(self, known: KnownInput | None, ontology: Ontology) -> None:
        self.accepted: defaultdict[str, Counter[int]] = defaultdict(Counter)
        """How often each concept was accepted."""
        self.rejected: defaultdict[str, set[int]] = defaultdict(set)
        self._spellings: dict[str, str] = {}
        for text, concept, is_accepted in _load_decisions(known, ontology):
            key = normalize_text(text)
            self._spellings.setdefault(key, text)
            if is_accepted:
                self.accepted[key][concept] += 1
                self.rejected[key].discard(concept)
            else:
                del self.accepted[key][concept]
                self.rejected[key].add(concept)

    def list_names(self) -> list[tuple[str, int]]:
        """Return each accepted text with its most frequent concept, so that its variants find that concept too."""
        return [(self._spellings[key], counts.most_common(1)[0][0]) for key, counts in self.accepted.items() if counts]


def _load_decisions(known: KnownInput | None, ontology: Ontology) -> list[Decision]:
    if known is None:
        return []
    if isinstance(known, str | os.PathLike) or is_frame(known):
        return read_decisions(cast(TableInput, known), ontology)
    pairs: list[Any] = (
        list(known.items() if isinstance(known, Mapping) else known) if isinstance(known, Iterable) else [known]
    )
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise OptionError(f"known must be a path, a table or (text, concept) pairs, got {known!r:.60}.")
    return [Decision(str(text), ontology.index(concept), True) for text, concept in pairs]
