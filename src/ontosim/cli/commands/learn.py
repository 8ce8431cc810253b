"""`ontosim learn`: extend scores or classes from a few concepts to all."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

import ontosim
from ontosim._core.arrays import Array
from ontosim.cli.messages import print_message, print_provenance
from ontosim.cli.options.common import (
    INPUT_FILE,
    OntologyOptions,
    SelectionOptions,
    check_destination,
    create_output_option,
    ontology_options,
    selection_options,
)
from ontosim.cli.output import emit_table
from ontosim.formats.inputs.labels import LABEL_KINDS
from ontosim.formats.writers import get_output_format
from ontosim.ontology.model import Ontology
from ontosim.table import format_cell

if TYPE_CHECKING:
    from ontosim.prediction.predictor import Learned

_OPTIONS_BY_MODE = {
    "labels": ("kind", "smoothing", "sparsity", "ridge", "laplacian", "seed", "save_model"),
    "model": (),
    "vectors": ("dimensions", "smoothing", "seed"),
}


@click.command("learn")
@click.option("--labels", type=INPUT_FILE, metavar="FILE", help="A table of concepts and their values.")
@click.option("--model", type=INPUT_FILE, metavar="FILE", help="Apply a saved model instead.")
@click.option("--vectors", is_flag=True, help="Write the vectors of the measure `learned` instead.")
@click.option("--kind", type=click.Choice(LABEL_KINDS), help="The kind of labels. Default: inferred from the values.")
@click.option("--save-model", metavar="FILE", help="Also write the model: .json, with an optional .gz.")
@click.option("--smoothing", type=float, metavar="X", help="The weight of the Laplacian penalty.")
@click.option(
    "--sparsity", type=float, metavar="X", help="The weight of the L1 penalty, 0 to 1. Default: cross-validated."
)
@click.option("--ridge", type=float, metavar="X", help="The weight of the L2 penalty. Default: cross-validated.")
@click.option("--laplacian", metavar="NAME", help="normalized, the default, or plain.")
@click.option("--dimensions", type=int, metavar="N", help="The length of --vectors. Default: 512.")
@click.option("--seed", type=int, metavar="N", help="The random seed. Default: 0.")
@selection_options
@ontology_options
@create_output_option()
def command(
    source: OntologyOptions,
    selection: SelectionOptions,
    labels: str | None,
    model: str | None,
    vectors: bool,
    output: Path | None,
    **options: Any,
) -> None:
    """Extend scores, yes and no, or classes from a few concepts to all.

    The cross-validated quality goes to standard error, beside that of ridge regression.

    \b
      ontosim learn hp.obo --labels severity.tsv --save-model severity.json
      ontosim learn hp-next.obo --model severity.json
      ontosim learn hp.obo --vectors -o vectors.parquet
    """
    modes = [mode for mode, value in zip(_OPTIONS_BY_MODE, (labels, model, vectors), strict=True) if value]
    if len(modes) != 1:
        raise click.UsageError("Give one of --labels FILE, --model FILE and --vectors.")
    options = {name: value for name, value in options.items() if value is not None}
    for name in sorted(options.keys() - _OPTIONS_BY_MODE[modes[0]]):
        raise click.UsageError(f"--{name.replace('_', '-')} cannot be used with --{modes[0]}.")
    destination = _validate_model_path(options.pop("save_model")) if "save_model" in options else None
    ontology = source.load()
    selected = selection.select_indices(ontology)
    if vectors:
        _emit_vectors(ontology, selected, options, output)
        return
    learned = ontosim.learn(ontology, labels, **options) if labels else ontosim.load_model(str(model), ontology)
    _print_quality(learned)
    if destination:
        learned.save(destination)
    emit_table(learned.table if selected is None else learned.table.take(selected), output)


def _validate_model_path(name: str) -> Path:
    path = Path(name).expanduser()
    get_output_format(path, ("json",))
    check_destination(path, click.get_current_context())
    return path


def _print_quality(learned: Learned) -> None:
    print_provenance(learned.method)
    for row in learned.quality:
        method = row.pop("method")
        print_message(f"Cross-validated, {method}: " + ", ".join(f"{name} {format_cell(x)}" for name, x in row.items()))


def _emit_vectors(ontology: Ontology, selected: Array | None, options: dict[str, Any], output: Path | None) -> None:
    from ontosim.prediction.predictor import concept_vectors, iter_vector_tables

    print_provenance(ontosim.measure("learned", ontology, **options).method)
    rows = np.arange(len(ontology)) if selected is None else selected
    emit_table(iter_vector_tables(ontology, rows, concept_vectors(ontology, **options)), output)
