"""Options shared by commands. Each group's decorator passes its values to the command as one named tuple."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import ontosim
from ontosim._core.arrays import Array
from ontosim._core.files import check_replaceable, is_stream
from ontosim.cli.messages import print_provenance
from ontosim.errors import OptionError, OutputError
from ontosim.formats.writers import TABLE_FORMATS, get_output_format
from ontosim.ontology.model import Ontology

if TYPE_CHECKING:
    from ontosim.measures.measure import Measure
    from ontosim.measures.registry import IcSource
    from ontosim.ontology.annotations import Annotations

type Command = Callable[..., None]
type Decorator = Callable[[Command], Command]

# The type of every input file parameter. `check_destination` refuses to overwrite these files.
INPUT_FILE = click.Path(readable=False, allow_dash=True)

_INDIVIDUALS = "individuals"


def limit_threads(threads: int | None) -> None:
    if threads is not None:
        os.environ["POLARS_MAX_THREADS"] = str(threads)
        ontosim.set_threads(threads)


class OntologyOptions(NamedTuple):
    ontology: str
    others: tuple[str, ...]
    no_imports: bool
    relations: str | None
    language: str
    no_cache: bool
    threads: int | None

    def load(self) -> Ontology:
        limit_threads(self.threads)
        return ontosim.load(
            [self.ontology, *self.others],
            relations=self.relations,
            language=self.language,
            imports=not self.no_imports,
            cache=not self.no_cache,
        )


class MeasureOptions(NamedTuple):
    name: str | None
    parameters: dict[str, str]
    annotations: str | None
    ic: str | None
    evidence: tuple[str, ...]
    exclude_evidence: tuple[str, ...]
    annotation_source: tuple[str, ...]
    taxon: tuple[str, ...]

    def load_annotations(self, ontology: Ontology) -> Annotations | None:
        filters = {
            "evidence": self.evidence or None,
            "exclude_evidence": self.exclude_evidence or None,
            "source": self.annotation_source or None,
            "taxon": self.taxon or None,
        }
        uses_individuals = self.annotations == _INDIVIDUALS and not Path(_INDIVIDUALS).is_file()
        if (self.annotations is None or uses_individuals) and (
            active_filters := [key for key in filters if filters[key]]
        ):
            option = active_filters[0].replace("_", "-")
            raise OptionError(f"--{option} filters an annotation file, so it requires --annotations.")
        if self.annotations is None:
            return None
        if uses_individuals:
            from ontosim.ontology.annotations import Annotations

            return Annotations.of_individuals(ontology)
        return ontosim.load_annotations(self.annotations, ontology, columns=None, **filters)

    def load_ic(self, ontology: Ontology) -> IcSource:
        from ontosim.measures.registry import resolve_ic

        return resolve_ic(ontology, self.ic)

    def build(self, ontology: Ontology) -> Measure:
        """Build the measure, and print its provenance to standard error."""
        from ontosim.measures.registry import DEFAULT_MEASURE

        name = DEFAULT_MEASURE if self.name is None else self.name
        measure = ontosim.measure(
            name, ontology, self.load_annotations(ontology), ic=self.load_ic(ontology), **self.parameters
        )
        print_provenance(measure.method)
        return measure


class SelectionOptions(NamedTuple):
    under: tuple[str, ...]
    subset: str | None

    def select_indices(self, ontology: Ontology) -> Array | None:
        """Return the indices of the selected concepts, or None if neither option is set."""
        if not self.under and self.subset is None:
            return None
        selected = ontology.select(under=self.under or None, subset=self.subset)
        if not len(selected):
            raise OptionError("No live concept matches --under and --subset. Widen or omit one of them.")
        return selected


def create_option_group(keyword: str, record_type: Any, *parameters: Decorator) -> Decorator:
    """Return a decorator that adds click `parameters` and passes their values as one `record_type`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_record(**values: Any) -> None:
            fields = {field: values.pop(field) for field in record_type._fields}
            command(**values, **{keyword: record_type(**fields)})

        decorated: Command = with_record
        for parameter in reversed(parameters):
            decorated = parameter(decorated)
        return decorated

    return decorate


def _store_encoder(context: click.Context, parameter: click.Parameter, value: str | bool | None) -> None:
    """Record --embeddings or --encoder, which -m and -p then read."""
    if value and (parameter.name == "encoder" or "embeddings" not in context.meta):
        context.meta["embeddings"] = str(value)


def _infer_measure_name(context: click.Context, _: click.Parameter, name: str | None) -> str | None:
    return "context" if name is None and "embeddings" in context.meta else name


def _parse_parameters(context: click.Context, _: click.Parameter, settings: tuple[str, ...]) -> dict[str, str]:
    parameters = {"embeddings": context.meta["embeddings"]} if "embeddings" in context.meta else {}
    for setting in settings:
        name, separator, value = (part.strip() for part in setting.partition("="))
        if not name or not separator:
            raise click.BadParameter(f"{setting!r} is not NAME=VALUE. `ontosim measures` lists the names.")
        if name in parameters:
            raise click.BadParameter(f"{name} is set twice. Keep one.")
        if name in ("name", "ontology", "annotations", "ic"):  # These would collide with the other arguments.
            raise click.BadParameter(f"No measure has a parameter {name!r}. `ontosim measures` lists them.")
        parameters[name] = value
    return parameters


language_option = click.option("--language", default="en", metavar="TAG", help="The language of labels. Default: en.")
no_cache_option = click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="How many threads to use. Default: all cores."
)
encoder_option = click.option("--encoder", metavar="NAME|DIR", help="Another model for --embeddings, which it implies.")

ontology_options = create_option_group(
    "source",
    OntologyOptions,
    click.argument("ontology", type=INPUT_FILE, metavar="ONTOLOGY"),
    click.option(
        "--with",
        "others",
        type=INPUT_FILE,
        multiple=True,
        metavar="FILE",
        help="Merge another ontology, or join ontologies by a mapping file. Repeatable.",
    ),
    click.option("--no-imports", is_flag=True, help="Do not load the ontologies that it imports."),
    click.option(
        "--relations",
        metavar="NAMES",
        help="The edges of the taxonomy, such as is_a,part_of. Default: is_a, and part_of too in an ontology "
        "with aspects, such as GO.",
    ),
    language_option,
    no_cache_option,
    threads_option,
)

_encoder_option = partial(click.option, is_eager=True, expose_value=False, callback=_store_encoder)

measure_options = create_option_group(
    "method",
    MeasureOptions,
    click.option(
        "-m",
        "--measure",
        "name",
        metavar="NAME",
        callback=_infer_measure_name,
        help="A name from `ontosim measures`, or a tuned file.",
    ),
    _encoder_option("--embeddings", is_flag=True, help="Add sentence embeddings of the labels to -m context."),
    _encoder_option("--encoder", metavar="NAME|DIR", help="Another model for --embeddings, which it implies."),
    click.option(
        "-p",
        "--param",
        "parameters",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_parse_parameters,
        help="Set a parameter of the measure. Repeatable.",
    ),
    click.option(
        "--annotations",
        type=INPUT_FILE,
        metavar="FILE",
        help="Entities, such as genes or diseases, with their concepts. They can be scored and ranked, and "
        f"they give the information content. `{_INDIVIDUALS}` means the ontology's own.",
    ),
    click.option(
        "--evidence",
        multiple=True,
        metavar="CODES",
        help="Only annotations with this evidence, such as IDA,IMP or experimental.",
    ),
    click.option(
        "--exclude-evidence", multiple=True, metavar="CODES", help="No annotations with this evidence, such as IEA."
    ),
    click.option(
        "--source",
        "annotation_source",
        multiple=True,
        metavar="NAMES",
        help="Only annotations of this database's entities, such as OMIM.",
    ),
    click.option("--taxon", multiple=True, metavar="IDS", help="Only annotations of this species, such as 9606."),
    click.option(
        "--ic",
        type=INPUT_FILE,
        metavar="MODEL|FILE",
        help="Take information content from a model (intrinsic, seco, sanchez, zhou) or a table of values.",
    ),
)

selection_options = create_option_group(
    "selection",
    SelectionOptions,
    click.option("--under", multiple=True, metavar="CONCEPT", help="Only concepts at or below it. Repeatable."),
    click.option("--subset", metavar="NAME", help="Only concepts in this OBO subset."),
)

concepts_option = click.option(
    "--concepts",
    "concepts_file",
    type=INPUT_FILE,
    metavar="FILE",
    help="A list of concepts, one per line; - is standard input.",
)

min_score_option = click.option("--min-score", type=float, metavar="S", help="Only scores of at least S.")


def create_top_k_option(help_text: str, default: int | None = None) -> Decorator:
    return click.option("-k", "--top-k", type=click.IntRange(min=1), default=default, metavar="K", help=help_text)


def create_output_option(formats: tuple[str, ...] = TABLE_FORMATS) -> Decorator:
    """Add -o, validated before any work. The command receives `output`, a path or None."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_checked_output(output: str | None, **values: Any) -> None:
            command(**values, output=validate_output_path(output, formats))

        extensions = ", ".join(f".{name}" for name in formats)
        help_text = f"Write to a file: {extensions}, each with an optional .gz."
        return click.option("-o", "--output", metavar="FILE", help=help_text)(with_checked_output)

    return decorate


def validate_output_path(output: str | None, formats: tuple[str, ...] = TABLE_FORMATS) -> Path | None:
    if output is None or output == "-":
        return None
    path = Path(output).expanduser()
    get_output_format(path, formats)
    check_destination(path, click.get_current_context())
    return path


def check_destination(path: Path, context: click.Context) -> None:
    if path.is_dir():
        raise OutputError(f"Cannot write {path}: it is a directory. Specify a file name.")
    if not path.parent.is_dir():
        raise OutputError(f"Cannot write {path}: there is no directory {path.parent}. Create it first.")
    check_replaceable(path)
    outputs = context.meta.setdefault("outputs", set())
    if path.resolve() in outputs and not is_stream(path):
        raise OutputError(f"{path} is named for two outputs. Give each its own name.")
    outputs.add(path.resolve())
    values = (context.params[str(p.name)] for p in context.command.params if p.type is INPUT_FILE)
    for name in (name for value in values for name in (value if isinstance(value, tuple) else [value])):
        if name is not None and path.is_file():
            source = Path("/dev/stdin" if name == "-" else name).expanduser()
            if source.exists() and (source.samefile(path) or source.samefile(path.parent)):
                raise OutputError(f"{path} is one of the inputs. Choose another name for the output.")
