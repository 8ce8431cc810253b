"""The tuned constants of grounding.

`benchmarks/grounding.py --fit` prints the weights. It fits them to the training mentions of the NCBI disease corpus
and to synonyms and leaf labels held out from HPO, DOID and the Cell Ontology.
"""

# Term similarity.
SUBSTITUTION_SIMILARITY = 0.95  # Multiplies the confidence of a substitution learned from the ontology's synonyms.
MIN_SUBSTITUTION_CONFIDENCE = 0.2
TRIGRAM_SIMILARITY = 0.7  # Multiplies the squared cosine of two terms' character trigrams.
MIN_TYPO_SIMILARITY = 0.8
MIN_PREFIX_LENGTH = 3
MIN_VARIANT_SIMILARITY = 0.3  # A term with no counterpart this similar is unmatched.

# Search limits.
TEXT_BATCH_SIZE = 4000
VARIANTS_PER_TERM = 15
MAX_COMPLETIONS = 200
CANDIDATES_PER_TEXT = 50
EMBEDDING_CANDIDATES_PER_TEXT = 20

# The score of a name that equals the text, for each of `NAME_FIELDS`. Other names score below `MAX_INEXACT_SCORE`.
EQUAL_NAME_SCORES = (1.0, 0.99, 0.97, 0.97, 0.93, 0.91, 0.91)
RESPELLING_PENALTY = 0.01  # For an equal name whose characters all differ from the text's.
MAX_INEXACT_SCORE = 0.9

# The best concept needs review if its score, or its margin over the next concept, is below these.
MIN_CONFIDENT_SCORE = 0.75
MIN_CONFIDENT_MARGIN = 0.01
# `find` and the suggestions in errors omit weaker matches.
MIN_FIND_SCORE = 0.04
MIN_SUGGESTION_SCORE = 0.15

# Logistic weights of `Features`: without embeddings, and with them.
INTERCEPTS = (-4.70, -4.17)
WEIGHTS = {
    "text_coverage": (0.95, 0.66),
    "name_coverage": (1.43, 0.93),
    "joint_coverage": (2.97, 1.75),
    "context_coverage": (2.81, 1.98),
    "spelling": (0.41, -0.13),
    "is_acronym": (2.77, 2.00),
    "is_label": (0.77, 0.63),
    "is_inexact_synonym": (-0.62, -0.33),
    "is_conflict": (-1.88, -1.56),
    "has_extra_number": (-0.25, -0.20),
    "generality": (0.12, 0.10),
    "embedding": (0.00, 1.94),
}
