"""Reader for ClaML (ISO 13120), in which ICD-10, ICF, ICD-O and their national versions are published."""

from collections import defaultdict
from xml.etree.ElementTree import Element

from ontosim.errors import InputError
from ontosim.formats import xml
from ontosim.ontology.document import Document, Kind

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_FIELDS_BY_RUBRIC = {
    "preferred": "label",
    "preferredLong": "EXACT",
    "inclusion": "NARROW",
    "definition": "definition",
    "text": "comment",
    "note": "comment",
}
_MAX_MODIFIED_CODES = 1_000_000

type _Modifiers = dict[str, set[str]]  # The valid codes of each modifier, or an empty set for all.


def read_claml(data: bytes | memoryview, base: str = "") -> Document:
    root, document = xml.parse_tree(bytes(xml.to_utf8(data))), Document()
    document.is_classified = True
    if (title := root.find(".//{*}Title")) is not None:
        document.version = title.get("version") or title.get("date", "")
    classes = {_get_code(element): element for element in root.iterfind(".//{*}Class")}
    document.declared[Kind.CLASS] = list(classes)
    edges: dict[tuple[str, str], None] = {}
    for code, element in classes.items():
        edges |= {(code, _get_code(parent)): None for parent in element.iterfind("{*}SuperClass")}
        edges |= {(_get_code(child), code): None for child in element.iterfind("{*}SubClass")}
        for field, language, text in _read_rubrics(element):
            document.texts[field, language].add(code, text)
    for edge in edges:
        document.parents.add(*edge)
    _add_modified_codes(document, root, classes)
    return document


def _get_code(element: Element) -> str:
    if not (code := element.get("code", "").strip()):
        raise InputError(f"A {element.tag.rpartition('}')[2]} element has no code attribute. Add one.")
    return code


def _read_rubrics(element: Element) -> list[tuple[str, str, str]]:
    """Return the field, language and text of each label, without its references to other codes."""
    rubrics = []
    for rubric in element.iterfind("{*}Rubric"):
        for label in rubric.iterfind("{*}Label") if rubric.get("kind") in _FIELDS_BY_RUBRIC else ():
            for reference in label.iterfind(".//{*}Reference"):
                reference.text = ""
            for block in (*label.iterfind(".//{*}Fragment"), *label.iterfind(".//{*}Para")):
                block.tail = " " + (block.tail or "")
            if text := " ".join("".join(label.itertext()).split()):
                rubrics.append((_FIELDS_BY_RUBRIC[rubric.attrib["kind"]], label.get(_LANGUAGE, "").lower(), text))
    return rubrics


def _add_modified_codes(document: Document, root: Element, classes: dict[str, Element]) -> None:
    """Subdivide each leaf by the modifiers that it inherits, as E11 is into E11.0 to E11.9."""
    suffixes: defaultdict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for element in root.iterfind(".//{*}ModifierClass"):
        suffixes[element.get("modifier", "")][_get_code(element)] = _read_labels(element)
    parents, inner_codes, count = dict(iter(document.parents)), set(document.parents.values), 0
    for leaf in [code for code in classes if code not in inner_codes] if suffixes else ():
        level = {leaf: _read_labels(classes[leaf])}
        for modifier, valid_suffixes in _inherit_modifiers(leaf, classes, parents).items():
            valid = {key: labels for key, labels in suffixes[modifier].items() if key in (valid_suffixes or [key])}
            if (count := count + len(level) * len(valid)) > _MAX_MODIFIED_CODES:
                raise InputError(f"Its modifiers generate more than {_MAX_MODIFIED_CODES:,} codes, which is the limit.")
            document.parents.extend(
                (code + suffix for code in level for suffix in valid), (code for code in level for _ in valid)
            )
            level = {
                code + suffix: {tag: f"{text}: {extras.get(tag, suffix)}" for tag, text in labels.items()}
                for code, labels in level.items()
                for suffix, extras in valid.items()
            } or level
            for code, labels in level.items() if valid else ():
                for language, text in labels.items():
                    document.texts["label", language].add(code, text)


def _read_labels(element: Element) -> dict[str, str]:
    return {language: text for field, language, text in _read_rubrics(element) if field == "label"}


def _inherit_modifiers(code: str, classes: dict[str, Element], parents: dict[str, str]) -> _Modifiers:
    path: dict[str, Element] = {}
    while code in classes and code not in path:
        path[code], code = classes[code], parents.get(code, "")
    modifiers: _Modifiers = {}
    for element in reversed(path.values()):
        for link in element.iterfind("{*}ModifiedBy"):
            modifiers[_get_code(link)] = set(map(_get_code, link.iterfind("{*}ValidModifierClass")))
        for link in element.iterfind("{*}ExcludeModifier"):
            modifiers.pop(_get_code(link), None)
    return modifiers
