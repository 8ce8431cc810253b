# The public API. `lazy_loader` reads this file, and imports each module on first attribute access.
from . import plots as plots
from ._core.threads import set_threads as set_threads
from .clustering.interface import Clustering as Clustering, cluster as cluster
from .discovery.catalog import ServiceCatalogue as ServiceCatalogue, discover as discover
from .engine.results import Matrix as Matrix
from .enrichment.analysis import Enrichment as Enrichment, enrich as enrich
from .errors import (
    InputError as InputError,
    OntosimError as OntosimError,
    OntosimWarning as OntosimWarning,
    OptionError as OptionError,
    OutputError as OutputError,
    TooLargeError as TooLargeError,
    UnknownNameError as UnknownNameError,
)
from .evaluation.alignments import AlignmentEvaluation as AlignmentEvaluation, evaluate_alignment as evaluate_alignment
from .evaluation.clusters import evaluate_clusters as evaluate_clusters
from .evaluation.discovery import evaluate_discovery as evaluate_discovery
from .evaluation.measures import Evaluation as Evaluation, evaluate as evaluate
from .evaluation.tuning import Tuning as Tuning, tune as tune
from .formats.annotations.loading import load_annotations as load_annotations
from .formats.ontologies.loading import load as load
from .formats.overrides import override_columns as override_columns
from .matching.alignment import Alignment as Alignment, load_alignment as load_alignment
from .matching.matcher import match as match
from .measures.comparison import Comparison as Comparison, compare as compare
from .measures.measure import Explanation as Explanation, Measure as Measure, measure as measure
from .measures.set_measure import SetMeasure as SetMeasure, set_measure as set_measure
from .ontology.annotations import Annotations as Annotations
from .ontology.model import Concept as Concept, Ontology as Ontology
from .prediction.predictor import (
    Learned as Learned,
    concept_vectors as concept_vectors,
    learn as learn,
    load_model as load_model,
)
from .ranking.ranker import rank as rank
from .table import Table as Table

__version__: str
from .grounding.grounder import Grounder as Grounder, ground as ground
from .grounding.result import Grounding as Grounding
