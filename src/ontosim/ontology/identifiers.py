"""Convert between ids, IRIs and local names."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from ontosim.errors import OutputError
from ontosim.ontology.axioms import OBO

IS_A = "is_a"
PART_OF = "part_of"
PART_OF_ID = "BFO:0000050"

_OBO_IRI = re.compile(re.escape(OBO) + r"([A-Za-z][\w.-]*)_([^_/#:]+)")
_IDENTIFIER_BOUNDARY = re.compile(r"(?=[A-Z])(?:(?<=[A-Za-z][a-z])|(?<=\d)|(?<=[A-Za-z])(?=.[a-z]{2}))")
_PROSE_BOUNDARY = re.compile(r"(?=[A-Z])(?:(?<=[a-z]{2})|(?<=[a-z][A-Z][a-z])|(?<=[A-Z\d])(?=.[a-z]{2}))")
_OPAQUE_CODE = re.compile(r"\d{3}|\d[a-zA-Z]{1,2}\d|^[\W\d_]*[^\W\d_]?[\W\d_]*$|^[a-zA-Z]{1,3}[_-]?\d+$")
_LOCAL_NAMESPACE = f"{OBO}#"
_INVALID_FRAGMENT_CHARACTER = re.compile(r'[\s\x00-\x1f<>"{}|\\^`%#/\[\]]')

BUILT_IN_PREFIXES = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
}

_CURIE = re.compile(r"([A-Za-z_][\w.-]*):(\S+)")
_NAMESPACE = re.compile(r".*[#/](?=.*[^#/])|.*:(?=.)", re.DOTALL)
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]+")
_GENERIC_IRI_WORDS = {"http", "https", "file", "urn", "www", "org", "com", "net", "owl", "rdf", "ttl", "obo", "id"}
# The customary prefixes of namespaces that do not spell them out, by a word in the IRI.
_CUSTOMARY_PREFIXES = {
    "evs": ["ncit", "nci"],
    "orpha": ["orphanet", "ordo"],
    "snomed": ["snomedct", "sctid", "sct", "snomedct_us"],
    "snomedct": ["snomed", "sctid", "sct", "snomedct_us"],
    "mesh": ["msh"],
    "edamontology": ["edam"],
}
ONTOLOGY_SUFFIX = re.compile(r"(?i)(\.(owl|obo|rdfs?|ttl|ofn|omn|owx|nt|n3|jsonld|json|xml|daml|gz))+$")


def normalize_text(text: str) -> str:
    """Return the comparison key of a label: case-folded, in NFC, with single spaces."""
    return " ".join((text if text.isascii() else unicodedata.normalize("NFC", text)).casefold().split())


def normalize_identifier(name: str) -> str:
    """Return the comparison key of a column, option or property name: its letters and digits, without case."""
    return re.sub(r"[\W_]+", "", name.casefold())


def normalize_ontology_iri(iri: str) -> str:
    """Return the comparison key of an ontology IRI: without scheme, file extension or trailing separator."""
    return ONTOLOGY_SUFFIX.sub("", (iri.partition("://")[2] or iri).rstrip("/#"))


def is_iri(name: str) -> bool:
    return "://" in name or name.startswith(("urn:", "file:"))


def compress_iri(iri: str) -> str:
    """Return the CURIE of an OBO Foundry IRI. Other IRIs are unchanged, because prefixes differ between files."""
    match = iri.startswith(OBO) and _OBO_IRI.fullmatch(iri)
    return f"{match[1]}:{match[2]}" if match else iri


def expand_curie(name: str, idspaces: Mapping[str, str], ontology_name: str) -> str:
    """Return the IRI that the OBO format assigns to an id."""
    if is_iri(name):
        return name
    prefix, colon, local = name.partition(":")
    if colon:
        return idspaces.get(prefix, f"{OBO}{prefix}_") + local
    if "" in idspaces:
        return idspaces[""] + name
    if ontology_name:
        return f"{ontology_name if is_iri(ontology_name) else OBO + ontology_name}#{name}"
    return _LOCAL_NAMESPACE + _INVALID_FRAGMENT_CHARACTER.sub(
        lambda c: "".join(map("%{:02X}".format, c[0].encode())), name
    )


def list_customary_curies(iri: str) -> list[str]:
    """Return the CURIEs that people write for an IRI whose file declares no prefix, as `NCIT:C3262` or `FMA:7088`."""
    if not is_iri(iri) or iri.startswith(OBO):
        return []
    local = get_local_name(iri)
    prefixes = _list_namespace_prefixes(iri.removesuffix(local))
    curies = [f"{prefix}:{local}" for prefix in prefixes]
    if (code := re.fullmatch(r"([A-Za-z]+)(_?)(\d.*)", local)) and (code[2] or code[1].lower() in prefixes):
        curies += [f"{prefix}:{code[3]}" for prefix in (prefixes if code[1].lower() in prefixes else [code[1]])]
    return curies


@lru_cache(maxsize=256)
def _list_namespace_prefixes(namespace: str) -> list[str]:
    words = [word for word in _WORD.findall(namespace.lower()) if word not in _GENERIC_IRI_WORDS]
    return [*words[-2:], *(prefix for word in words for prefix in _CUSTOMARY_PREFIXES.get(word, ()))]


def strip_local_namespace(iri: str) -> str:
    """Return the table id, such as `Dog` or `17`, of a generated IRI. Other IRIs are unchanged."""
    if not iri.startswith(_LOCAL_NAMESPACE):
        return iri
    from urllib.parse import unquote

    return unquote(iri.removeprefix(_LOCAL_NAMESPACE))


def get_local_name(name: str) -> str:
    """Return the fragment or last path segment of an IRI. Other ids are unchanged."""
    if not is_iri(name):
        return name
    trimmed = name.rstrip("/#")
    return trimmed[max(trimmed.rfind("#"), trimmed.rfind("/")) + 1 :]


def split_camel_case(text: str, *, is_prose: bool = False) -> str:
    """Insert spaces at case changes: "getByZip" gives "get By Zip". In prose, "NaCl" and "McArdle" stay whole."""
    return (_PROSE_BOUNDARY if is_prose else _IDENTIFIER_BOUNDARY).sub(" ", text)


def split_words(name: str) -> str:
    """Split an identifier: "MeatyPizza" and "Meaty_Pizza" give "Meaty Pizza"."""
    if "%" in name:
        from urllib.parse import unquote

        name = unquote(name)
    return " ".join(split_camel_case(name).replace("_", " ").split())


def is_readable(name: str) -> bool:
    """Return whether a local name consists of words, rather than a code such as C1234."""
    return not _OPAQUE_CODE.search(name)


def normalize_relation_name(name: str) -> str:
    """Return a key that is equal for `part_of`, `partOf` and "Part of"."""
    return split_words(get_local_name(name)).casefold().replace(" ", "_").replace("-", "_")


class PrefixMap:
    """Converts between CURIEs and IRIs. `compress` adds each prefix that it generates to `declared`."""

    def __init__(self, declared: Mapping[str, str]) -> None:
        self.declared = dict(declared)
        self._prefix_by_namespace = {
            base_iri: prefix for prefix, base_iri in reversed((BUILT_IN_PREFIXES | self.declared).items())
        }
        self._initial_namespaces = set(self._prefix_by_namespace)
        self._namespace_lengths = sorted(set(map(len, self._prefix_by_namespace)), reverse=True)
        self._prefix_counts: dict[str, int] = {}

    def expand(self, name: str) -> str:
        """Return the IRI of a CURIE, or any other name unchanged. An undeclared prefix is an OBO Foundry one."""
        name = name[1:-1] if name.startswith("<") and name.endswith(">") else name
        prefix, colon, local = name.partition(":")
        if colon and not local.startswith("//") and (base_iri := self._get_namespace(prefix)):
            return base_iri + local
        return name if is_iri(name) or not _CURIE.fullmatch(name) else f"{OBO}{prefix}_{local}"

    def find_undeclared_prefixes(self, names: Iterable[str]) -> list[str]:
        """Return the undeclared prefixes in `names`, or nothing if no prefix is declared."""
        curies = (_CURIE.fullmatch(name) for name in names if self.declared and not is_iri(name))
        return sorted({curie[1] for curie in curies if curie and not self._get_namespace(curie[1])})

    def compress_if_declared(self, iri: str) -> str | None:
        """Return the CURIE for the longest initially declared namespace, or None."""
        for length in self._namespace_lengths:
            if length < len(iri) and iri[:length] in self._initial_namespaces:
                return f"{self._prefix_by_namespace[iri[:length]]}:{iri[length:]}"
        return None

    def compress(self, iri: str) -> str:
        if curie := self.compress_if_declared(iri):
            return curie
        if (obo_id := compress_iri(iri)) != iri:
            preferred_prefix = obo_id.partition(":")[0]
            base_iri = f"{OBO}{preferred_prefix}_"
        elif ":" in iri and (namespace := _NAMESPACE.match(iri)):
            base_iri = namespace[0]
            preferred_prefix = "local" if strip_local_namespace(iri) != iri else _derive_prefix(base_iri)
        else:
            raise OutputError(
                f"{iri!r} is not an IRI or id, so a mapping file cannot store it. "
                "Correct the name, and read the mappings together with both ontologies."
            )
        prefix = self._prefix_by_namespace.get(base_iri) or self._generate_prefix(preferred_prefix, base_iri)
        return f"{prefix}:{iri[len(base_iri) :]}"

    def _generate_prefix(self, preferred_prefix: str, base_iri: str) -> str:
        prefix = preferred_prefix
        while self._get_namespace(prefix):
            self._prefix_counts[preferred_prefix] = self._prefix_counts.get(preferred_prefix, 1) + 1
            prefix = f"{preferred_prefix}{self._prefix_counts[preferred_prefix]}"
        self.declared[prefix], self._prefix_by_namespace[base_iri] = base_iri, prefix
        return prefix

    def _get_namespace(self, prefix: str) -> str | None:
        return self.declared.get(prefix) or BUILT_IN_PREFIXES.get(prefix)


def _derive_prefix(namespace: str) -> str:
    words = [word for word in _WORD.findall(namespace.lower()) if word not in _GENERIC_IRI_WORDS]
    return words[-1] if words else "ns"
