"""The tuned constants of the default matching method. benchmarks/alignments.py measures them."""

from dataclasses import dataclass

# A candidate's score is the weighted sum of its features.
FEATURE_WEIGHTS = {
    **{"name": 1.0, "spelling": 0.02, "other_names": 0.07, "ids": 1.0, "definition": 1.0},
    **{"surroundings": 0.14, "ancestors": 0.13, "descendants": 0.1, "learned": 0.12, "unique_words": 1.0},
    **{"added_words": -1.8, "isolation": -0.12, "property": -0.05, "direction": -0.9, "domain": 0.26, "range": 0.12},
    **{"narrowing": -0.2, "contrast": -0.3, "word_order": -0.2, "homonym": -0.45, "known": 2.0},
}


@dataclass(frozen=True)
class MatchingParameters:
    # Name weights, relative to the label.
    exact_synonym_weight: float = 0.97
    related_synonym_weight: float = 0.96
    inexact_synonym_weight: float = 0.85  # Broad and narrow synonyms.
    synonym_penalty: float = 0.6  # The fraction of a synonym's discount that applies to the name feature.

    # Name similarity.
    substitution_score: float = 0.95
    acronym_score: float = 0.95
    initial_score: float = 0.6
    respaced_score: float = 0.98  # Names that differ only in spacing.
    reordered_score: float = 0.95  # The same terms in an order that may change the meaning.
    optional_term_discount: float = 0.9  # On the cost of a missing term that synonyms often omit.
    implied_term_discount: float = 0.5  # On the cost of a missing term that labels a near ancestor.
    added_word_threshold: float = 0.7  # Below this similarity, added words make one name narrower.

    # Ids and definitions fill a fraction of `1 - name`, and add a bonus that separates competing pairs.
    direct_xref_strength: float = 0.9
    shared_xref_strength: float = 0.6
    instance_strength: float = 0.9
    instance_prior: float = 0.5  # The pseudo-count of individuals that match in neither class.
    id_bonus: float = 1.0
    xref_bonus: float = 0.2
    definition_strength: float = 0.9
    definition_bonus: float = 0.15
    definition_exponent: float = 4

    # Structure. Anchor fractions are relative to the smaller ontology.
    min_candidate_score: float = 0.45
    min_counterpart_score: float = 0.55  # Classes that count as matched when domains and ranges are compared.
    nested_class_score: float = 0.5  # Of two domains or ranges, where 1 is a match.
    unrelated_class_score: float = -1
    min_anchor_score: float = 0.85
    min_anchor_fraction: float = 0.05  # With fewer anchors, the ontologies cover different domains.
    full_anchor_fraction: float = 0.07  # With fewer anchors, graph embeddings get a lower weight.
    min_agreeing_cosine: float = 0.95  # If most anchors' ancestors are this similar, the hierarchies agree.
    min_related_cosine: float = 0.3  # Below this, the ancestors of a pair differ.
    distance_decay: float = 0.7
    neighborhood_radius: int = 4
    embedding_leak: float = 0.1

    # Evidence that lets a narrower name, or one word in ontologies of different domains, be an exact match.
    min_supporting_cosine: float = 0.65  # Of definitions, or of the anchors among descendants or ancestors.
    min_optionality: float = 0.1  # The confidence that synonyms omit each added word.
    min_synonym_substitution: float = 0.3  # The confidence from synonyms that two words are interchangeable.
    min_anchor_substitution: float = 0.75  # The same from anchors, which takes at least two of them.
    same_definition_cosine: float = 0.995
    min_topic_fraction: float = 0.03  # The fraction of labels that start with the ontologies' topic.

    # The number of name pairs within one ontology that must differ in a word, for that word to count as a contrast.
    min_replacement_contrasts: int = 3
    min_addition_contrasts: int = 30
    min_compared_score: float = 0.75  # Most candidates score less. They need review whatever their words.

    # External sources.
    background_weight: float = 0.97
    polysemy_penalty: float = 0.07  # For each doubling of a phrase's sense count in the background.
    min_embedding_cosine: float = 0.6
    shared_word_blend_weight: float = 0.5  # A shared word inflates the cosine of any two names.

    # Selection.
    threshold: float = 0.82
    review_threshold: float = 0.9  # Less confident mappings are marked for review.
    safe_margin: float = 0.2  # A smaller margin over the best competitor is penalized.
    margin_penalty: float = 1.1
    min_duplicate_name_score: float = 0.995  # This and the next two admit a second mapping of an entity.
    min_duplicate_score: float = 0.91
    max_duplicate_gap: float = 0.18
    descendant_priority: float = 0.5  # The weight of matched descendants in the order of repair.

    # Broad and narrow matches, relative to the confidence of the equivalence that implies them.
    ancestor_weight: float = 0.9
    head_noun_weight: float = 0.85


PARAMETERS = MatchingParameters()
