"""Read a table of information content: one concept and one number per row."""

from ontosim.formats.cells import parse_present_number
from ontosim.formats.columns import ColumnSpec, select_columns
from ontosim.formats.lists import CONCEPT_COLUMN_NAMES, make_concept_parser, read_concept_table, resolve_rows
from ontosim.formats.source import TableInput, read_source
from ontosim.ontology.information_content import InformationContent, complete_ic_values
from ontosim.ontology.model import Ontology

_INFINITY_VALUES = ("inf", "infinity")


def read_information_content(path: TableInput, ontology: Ontology) -> InformationContent:
    specs = {
        "concept": ColumnSpec(CONCEPT_COLUMN_NAMES, make_concept_parser(ontology)),
        "ic": ColumnSpec(("ic", "information_content", "value", "score"), parse_present_number),
    }
    selected = select_columns(read_concept_table(read_source(path), ontology), specs)
    cells = ["" if cell.casefold() in _INFINITY_VALUES else cell for cell in selected.get_cells("ic")]
    values = selected.body._replace(columns=[cells]).parse_numbers(0)
    concepts, _ = resolve_rows(selected.get_cells("concept"), ontology, selected.body)
    return complete_ic_values(ontology, concepts[concepts >= 0], values[concepts >= 0], selected.body.name)
