"""Name similarities from sources outside the two ontologies."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array, concatenate_ranges, decode_pairs, encode_pairs
from ontosim._core.progress import track_progress
from ontosim.engine.dense import QUANTIZED_NORM
from ontosim.engine.parallel import split_range
from ontosim.matching.candidates import join_equal_keys
from ontosim.matching.entities import ENTITY_KINDS, Entities, Pair
from ontosim.matching.links import IdentifierLink, find_identifier_links
from ontosim.matching.name_similarity import NameScores
from ontosim.matching.names import Lexicon, select_distinct_names
from ontosim.matching.parameters import PARAMETERS
from ontosim.ontology.identifiers import split_words
from ontosim.ontology.model import Ontology
from ontosim.text.embeddings import Encoder
from ontosim.text.names import tokenize_names
from ontosim.text.substitutions import hash_rows

_MAX_PHRASE_LENGTH = 3
_MAX_SENSES = 20
_ROW_BATCH_SIZE, _COLUMN_BATCH_SIZE = 1024, 8192


class ExternalScores(NamedTuple):
    """Scores of encoded name pairs, applied as `max(s, s + blend_weight * (external_score - s))`."""

    pairs: Array
    scores: Array
    blend_weights: Array
    reasons: list[str]


# Called with the lexicon and the mask of unmatched entities.
type SimilarityProvider = Callable[[Lexicon, Array], ExternalScores]


def apply_external_scores(
    lexicon: Lexicon, scores: NameScores, pairs: Array, external_scores: Sequence[ExternalScores]
) -> tuple[NameScores, dict[Pair, str]]:
    """Return the similarity of the sorted `pairs` after the largest increase, and each increase's reason."""
    similarity, result, reasons = scores.similarity, scores.similarity.copy(), {}
    for external in external_scores:
        indices, (first, second) = np.searchsorted(pairs, external.pairs), decode_pairs(external.pairs)
        # Embeddings score antonyms such as left and right highly.
        blend_weights = external.blend_weights * ~lexicon.has_antonym_terms(first, second)
        blended = similarity[indices] + blend_weights * (external.scores - similarity[indices])
        np.maximum.at(result, indices, blended)
        scores.unmatched_masks[indices[blend_weights == 1]] = 0  # The source vouches for the whole names.
        for index in np.flatnonzero((blended == result[indices]) & (blended > similarity[indices])).tolist():
            reasons[int(first[index]), int(second[index])] = external.reasons[index]
    return scores._replace(similarity=result), reasons


class _Mentions(NamedTuple):
    """Lexicon names that mention a background concept. `contexts` hashes the rest of each name, or is 0."""

    names: Array
    contexts: Array
    concepts: Array
    weights: Array
    surface_forms: Array


class BackgroundOntology:
    def __init__(self, ontology: Ontology, source: Entities, target: Entities, without: Collection[str] = ()) -> None:
        self._entities, self._sides = Entities(ontology), (source, target)
        self._links = [{} if "ids" in without else find_identifier_links(side, self._entities) for side in self._sides]
        self._file_name = PurePath(ontology.source).name

    def find_links(self) -> dict[Pair, IdentifierLink]:
        """Return the pairs that ids or xrefs link to the same background concept."""
        targets = defaultdict(list)
        for (entity, concept), link in self._links[1].items():
            targets[concept].append((entity, link.strength))
        return {
            (entity, other): IdentifierLink(
                PARAMETERS.background_weight * min(link.strength, strength),
                f"ids or xrefs tie both to {self._format_concept(concept)}",
            )
            for (entity, concept), link in self._links[0].items()
            for other, strength in targets[concept]
        }

    def score_name_pairs(self, lexicon: Lexicon, is_unmatched: Array) -> ExternalScores:
        columns = zip(self._find_mentions_by_id(lexicon), self._find_mentions_by_name(lexicon), strict=True)
        mentions = _Mentions(*map(np.concatenate, columns))
        mentions = _Mentions(*(column[is_unmatched[lexicon.name_entities[mentions.names]]] for column in mentions))
        concept_keys = mentions.concepts * len(ENTITY_KINDS) + lexicon.kinds[lexicon.name_entities[mentions.names]]
        keys = mentions.contexts + concept_keys.astype(np.uint64)
        a, b = join_equal_keys(keys, lexicon.is_target[mentions.names], mentions.weights)
        reasons = [
            f"{first} and {second} stand for {self._format_concept(concept)}"
            for first, second, concept in zip(
                mentions.surface_forms[a], mentions.surface_forms[b], mentions.concepts[a].tolist(), strict=True
            )
        ]
        scores = PARAMETERS.background_weight * mentions.weights[a] * mentions.weights[b]
        return ExternalScores(encode_pairs(mentions.names[a], mentions.names[b]), scores, np.ones(len(a)), reasons)

    def _format_concept(self, concept: int) -> str:
        return f"{self._entities.ontology.names[concept]} in {self._file_name}"

    def _find_mentions_by_id(self, lexicon: Lexicon) -> _Mentions:
        """Treat each id link as a mention, so that an xref on one side can match a name on the other."""
        rows = [
            (lexicon.label_indices[entity + offset], concept, link.strength, side.ontology.names[entity])
            for side, offset, links in zip(self._sides, (0, self._sides[0].size), self._links, strict=True)
            for (entity, concept), link in links.items()
            if lexicon.label_indices[entity + offset] >= 0
        ]
        names, concepts, strengths, ids = np.array(rows, dtype=object).reshape(-1, 4).T
        contexts, weights = np.zeros(len(rows), dtype=np.uint64), np.sqrt(strengths.astype(float))
        return _Mentions(names.astype(np.int64), contexts, concepts.astype(np.int64), weights, ids)

    def _find_mentions_by_name(self, lexicon: Lexicon) -> _Mentions:
        background = self._entities
        terms, vocabulary = tokenize_names(background.names)
        term_indices = {term: index for index, term in enumerate(lexicon.vocabulary)}
        # A term that is in neither ontology gets the extra last hash, which occurs in no phrase.
        term_hashes = lexicon.term_hashes[np.array([term_indices.get(term, -1) for term in vocabulary], dtype=np.int64)]
        keys = hash_rows(terms, term_hashes)
        order = select_distinct_names(keys, background.name_entities, background.name_weights)

        names, phrases, contexts = _enumerate_phrases(lexicon)
        starts = np.searchsorted(keys[order], phrases)
        sense_counts = np.searchsorted(keys[order], phrases, "right") - starts
        sense_counts[sense_counts > _MAX_SENSES] = 0
        name_indices = order[concatenate_ranges(starts, sense_counts)]
        rows = np.repeat(np.arange(len(names)), sense_counts)
        weights = background.name_weights[name_indices] * (
            1 - PARAMETERS.polysemy_penalty * np.log2(sense_counts[rows])
        )
        surface_forms = np.array([f'"{background.names[index]}"' for index in name_indices.tolist()], dtype=object)
        return _Mentions(names[rows], contexts[rows], background.name_entities[name_indices], weights, surface_forms)


def _enumerate_phrases(lexicon: Lexicon) -> tuple[Array, Array, Array]:
    """Return the name index, phrase hash and context hash of each whole name and each short n-gram in it."""
    terms = lexicon.term_sequences
    prefix_sums, row_indices = np.append(np.uint64(0), np.cumsum(lexicon.term_hashes[terms.indices])), terms.row_indices
    name_hashes = np.diff(prefix_sums[terms.indptr])
    names, keys = [np.arange(terms.row_count)], [name_hashes]
    remaining_lengths = terms.indptr[row_indices + 1] - np.arange(len(row_indices))
    for length in range(1, _MAX_PHRASE_LENGTH + 1):
        starts = np.flatnonzero((remaining_lengths >= length) & (terms.row_lengths[row_indices] > length))
        names.append(row_indices[starts])
        keys.append(prefix_sums[starts + length] - prefix_sums[starts])
    name, key = np.concatenate(names), np.concatenate(keys)
    return name, key, name_hashes[name] - key


def score_by_embeddings(encoder: Encoder, lexicon: Lexicon, is_unmatched: Array) -> ExternalScores:
    names = np.flatnonzero(is_unmatched[lexicon.name_entities])
    vectors = encoder.encode_quantized([split_words(lexicon.texts[name]) for name in names.tolist()])
    is_encoded = vectors.any(axis=1)
    names, vectors = names[is_encoded], vectors[is_encoded]

    kinds, is_target = lexicon.kinds[lexicon.name_entities[names]], lexicon.is_target[names]
    neighbors, cosines = np.zeros(len(names), dtype=np.int64), np.zeros(len(names))
    for kind in np.intersect1d(kinds[is_target], kinds[~is_target]):
        rows, columns = (np.flatnonzero(side & (kinds == kind)) for side in (~is_target, is_target))
        first, second, dots = find_mutual_neighbors(vectors[rows], vectors[columns])
        neighbors[rows[first]], cosines[rows[first]] = (columns[second], np.minimum(dots / QUANTIZED_NORM**2, 1))

    retained = np.flatnonzero(cosines >= PARAMETERS.min_embedding_cosine)
    a, b = names[retained], names[neighbors[retained]]
    blend_weights = np.where(lexicon.get_shared_terms(a, b).row_lengths > 0, PARAMETERS.shared_word_blend_weight, 1)
    reasons = [f"they are nearest in meaning (cosine {cosine:.2f})" for cosine in cosines[retained]]
    return ExternalScores(encode_pairs(a, b), cosines[retained], blend_weights, reasons)


def find_mutual_neighbors(left: Array, right: Array) -> tuple[Array, Array, Array]:
    """Return the row indices of the mutual nearest neighbors by dot product, and their dot products.

    Ties go to the lower row index.
    """
    best_indices = np.zeros(len(left), dtype=np.int64), np.zeros(len(right), dtype=np.int64)
    best_scores = np.full(len(left), -np.inf), np.full(len(right), -np.inf)
    blocks = split_range(len(left), _ROW_BATCH_SIZE)
    for rows in track_progress(iter(blocks), len(blocks), "Comparing embeddings"):
        for columns in split_range(len(right), _COLUMN_BATCH_SIZE):
            products = left[rows] @ right[columns].T
            for side, (block, other_block, scores) in enumerate(
                ((rows, columns, products), (columns, rows, products.T))
            ):
                maxima = scores.max(axis=1)
                improved = np.flatnonzero(maxima > best_scores[side][block])
                best_indices[side][block][improved] = other_block.start + scores[improved].argmax(axis=1)
                best_scores[side][block][improved] = maxima[improved]
    mutual = np.flatnonzero(best_indices[1][best_indices[0]] == np.arange(len(left)))
    return mutual, best_indices[0][mutual], best_scores[0][mutual]
