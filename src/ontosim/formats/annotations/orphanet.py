"""The reader for Orphanet's XML file of diseases and their phenotypes (product 4)."""

from ontosim.errors import InputError
from ontosim.formats.annotations.rows import AnnotationRows
from ontosim.formats.xml import parse_tree
from ontosim.table import CategoricalColumn


def read_orphanet(name: str, text: str) -> AnnotationRows:
    try:
        root = parse_tree(text.encode())
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}") from error
    rows = [
        (
            f"ORPHA:{(disorder.findtext('OrphaCode') or disorder.findtext('OrphaNumber', '')).strip()}",
            disorder.findtext("Name", "").strip(),
            association.findtext("HPO/HPOId", "").strip(),
            association.findtext("HPOFrequency/Name", "").strip(),
        )
        for disorder in root.iter("Disorder")
        for association in disorder.iterfind("HPODisorderAssociationList/HPODisorderAssociation")
    ]
    if not rows:
        raise InputError(
            f"{name} is XML, but not Orphanet's product 4, the only XML annotation format that is read. "
            "Use that file, phenotype.hpoa, a GAF or a table."
        )
    entities, labels, terms, frequencies = map(CategoricalColumn.from_cells, zip(*rows, strict=True))
    return AnnotationRows(
        "Orphanet XML",
        entities,
        terms,
        entities.get_cell,
        version=root.get("date", "")[:10],
        labels=labels,
        frequencies=frequencies,
        facets={"source": entities.map_categories(lambda _: "ORPHA")},
    )
