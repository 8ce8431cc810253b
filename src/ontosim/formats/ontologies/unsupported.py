"""Formats that are recognized but not read, so that the error can name them."""

import re

from ontosim.errors import InputError

_EXPORT = "Export it as OBO, OWL, SKOS or a table of children and parents."
_ANNOTATIONS = "Pass it as --annotations, together with its ontology."
_MESH = "Load NLM's RDF release of MeSH."
# A pattern for the start of the file, the format's name, and the remedy.
_FORMATS = (
    (rb"\$HDT", "RDF in the binary HDT format", "Convert it to N-Triples with hdt2rdf."),
    (rb"SQLite format 3", "an SQLite database", _EXPORT),
    (rb"%PDF", "a PDF document", "Download the ontology's OBO or OWL file."),
    (rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd", "a 7z, RAR or Zstandard archive", "Extract it first."),
    (rb"\*NEWRECORD", "MeSH in ASCII format", _MESH),
    (rb"[^\n;\t,]+;[A-Z]\d\d\r?\n[^\n;\t]+;[A-Z]\d\d\.\d{3}\r?\n", "MeSH's tree numbers (mtrees)", _MESH),
    (rb"C\d{7}\|[^\n]*(\|[^|\n]*){5}\|\r?\n", "a UMLS Metathesaurus file (RRF)", _EXPORT),
    (rb"\d+\t\|\t[^\n]*\t\|\r?\n", "an NCBI Taxonomy dump", "Load obo:ncbitaxon."),
    (rb"CONCEPTID\tCONCEPTSTATUS|RELATIONSHIPID\tCONCEPTID1", "SNOMED CT in Release Format 1", "Load an RF2 snapshot."),
    (rb" *1 This software and database", "a WordNet database file", _EXPORT),
    (rb"(;[^\n]*\n\s*)*+\((define-primitive-concept|define-concept|defclass) ", "KRSS or Protégé frames", _EXPORT),
    (rb"(?s)id: *http(?=.*\nprefixes:).*\nclasses:", "a LinkML schema", "Convert it to OWL with gen-owl."),
    (rb"(![^\n]*\n)*?!\s*(gaf|gpa|gpad)-version", "a GAF or GPAD annotation file", _ANNOTATIONS),
    (rb"(#[^\n]*\n)*+database_id\tdisease_name", "an HPOA annotation file", _ANNOTATIONS),
    (rb'(?s:\{.*?"resourceType"\s*:\s*"(CodeSystem|ValueSet|Bundle)")', "a FHIR resource", _EXPORT),
    (rb'(?s:\{.*?"(openapi|swagger)"\s*:)', "an OpenAPI document", "Pass it to `ontosim discover`."),
)
_FORMATS_BY_XML_ROOT = {
    "DescriptorRecordSet": ("MeSH XML", _MESH),
    "SupplementalRecordSet": ("MeSH XML", _MESH),
    "JDBOR": ("an Orphadata XML product", "Load ORDO's OWL release, or pass phenotypes as --annotations."),
    "ICD10CM.tabular": ("the ICD-10-CM tabular list", _EXPORT),
    "obo": ("OBO-XML", "Load the OBO or OWL release."),
    "CodeSystem": ("a FHIR CodeSystem", _EXPORT),
    "codingScheme": ("LexGrid XML", _EXPORT),
    "LexicalResource": ("a WordNet in LMF", _EXPORT),
    "Zthes": ("a Zthes thesaurus", _EXPORT),
    "TriX": ("RDF in TriX", "Convert it to Turtle or N-Quads."),
    "topicMap": ("a topic map (XTM)", _EXPORT),
    "graphml": ("GraphML", "Read it with networkx and pass the graph to `ontosim.load`."),
    "gexf": ("GEXF", "Read it with networkx and pass the graph to `ontosim.load`."),
    "XMI": ("a UML model (XMI)", _EXPORT),
    "schema": ("an XML Schema", _EXPORT),
    "definitions": ("a WSDL service description", "Pass it to `ontosim discover`."),
}


def check_supported(head: bytes, xml_root: str = "") -> None:
    """Raise `InputError` if a file's first bytes, or the name of its XML root, show one of these formats."""
    formats = ((name, remedy) for pattern, name, remedy in _FORMATS if re.match(pattern, head))
    if match := _FORMATS_BY_XML_ROOT.get(xml_root) or next(formats, None):
        raise InputError(f"It is {match[0]}, which is not read as an ontology. {match[1]}")
