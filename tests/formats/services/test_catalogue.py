import json

import pytest
from hypothesis import given, settings, strategies as st

import ontosim
from ontosim import OntosimWarning
from ontosim.errors import InputError
from ontosim.formats.documents import parse_document
from ontosim.formats.services.catalogue import read_catalogue, read_single_file
from ontosim.formats.services.ontologies import load_concepts
from ontosim.formats.services.requests import read_requests
from ontosim.formats.source import EXAMPLES_DIRECTORY, Source
from ontosim.ontology.services import Operation, Parameter, Service

FILES = sorted((EXAMPLES_DIRECTORY / "services").iterdir())
TOOLS = [{"name": "add", "description": "Adds numbers."}]
ignore_warnings = pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")


def get_ids(catalogue):
    return [service.id for service in catalogue.services]


def make_services_referencing(*iris):
    inputs = tuple(Parameter("p", fields=(Parameter("f", concepts=(iri,)),)) for iri in iris)
    return [Service("s", operations=(Operation("o", inputs=inputs),))]


@pytest.mark.filterwarnings("error")
def test_example_catalog_resolves_in_health_ontology():
    catalogue = read_catalogue("example:services")
    assert get_ids(catalogue) == [path.name for path in FILES]
    assert {service.format for service in catalogue.services} == {"owl-s", "wsdl", "openapi", "tools"}
    concepts = load_concepts(catalogue.services, "example:health")
    assert concepts.ontology.labels[concepts.indices["https://example.org/health#Dentist"]] == "Dentist"


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_file_name_affects_only_id(write_file, path):
    (renamed,) = read_catalogue(write_file("other", path.read_bytes())).services
    assert renamed._replace(id=path.name) == read_catalogue(path).services[0]


def test_broken_files_are_reported_and_other_files_skipped(write_file, tmp_path):
    others = {
        "README.md": "# Tools\n\nThese are ours, and more.\n",
        "index.md": "<p align=center>Tools</p>",
        "logo.png": b"\x89PNG\r\n\x1a\n\0\0\xff",
        "o.ttl": (EXAMPLES_DIRECTORY / "health.ttl").read_bytes(),
        "package.json": {"name": "x", "description": "A package.", "version": "1"},
        "qrels.tsv": "query\tservice\tgrade\na\tb\t1\n",
    }
    broken = {"cut.json": '{"openapi": "3', "cut.xml": "<definitions><a", "page.wsdl": "<html></html>"}
    for name, content in {**others, **broken, "sub/good": TOOLS, ".git/hidden": TOOLS}.items():
        write_file(name, content)
    with pytest.warns(OntosimWarning, match="3 of the files.*cut.json: line 1") as caught:
        catalogue = read_catalogue(tmp_path)
    assert (get_ids(catalogue), catalogue.skipped, len(caught)) == (["good"], tuple(others), 1)
    assert [name for name, _ in catalogue.broken] == list(broken)
    with pytest.raises(InputError, match=r"cut\.xml.*truncated"):
        read_catalogue(tmp_path / "cut.xml")


def test_empty_catalog_raises(tmp_path):
    with pytest.raises(InputError, match="contains no readable service"):
        read_catalogue(tmp_path)
    with pytest.raises(InputError, match="Check the path"):
        read_catalogue(tmp_path / "absent")


def test_duplicate_file_names_get_directory_prefixes(write_file, tmp_path):
    paths = [write_file(name, TOOLS) for name in ("a/v1/t.json", "b/v1/t.json", "b/v2/t.json", "b/u.json")]
    with pytest.warns(OntosimWarning, match="3 files share a name"):
        catalogue = read_catalogue([tmp_path, paths[0]])
    assert get_ids(catalogue) == ["a/v1/t.json", "b/v1/t.json", "u.json", "v2/t.json"]


@pytest.mark.parametrize(
    "content",
    [
        "id\ttext\n1\tFind a dentist, soon\n2\tBook a scan, or an X-ray\n",
        'Query,ID,Tool\n"Find a dentist, soon",1,a\n"Book a scan, or an X-ray",2,b\n',
        "1;Find a dentist, soon\n2;Book a scan, or an X-ray\n",
        "Find a dentist, soon\nBook a scan, or an X-ray\n",
        "text\nFind a dentist, soon\nBook a scan, or an X-ray\n",
        [{"id": 1, "query": "Find a dentist, soon"}, {"query": "Book a scan, or an X-ray"}],
        {"1": "Find a dentist, soon", "2": "Book a scan, or an X-ray"},
    ],
)
@pytest.mark.filterwarnings("ignore:Unused columns")
def test_text_request_formats(write_file, content):
    assert read_requests(write_file("requests", content)).services == (
        Service("1", description="Find a dentist, soon", format="text"),
        Service("2", description="Book a scan, or an X-ray", format="text"),
    )


def test_service_requests_and_duplicate_ids(write_file):
    assert len(read_requests("example:services").services) == len(FILES)
    assert read_requests(write_file("r.json", TOOLS)).services[0].operations[0].id == "add"
    with pytest.raises(InputError, match=r"line 3 .* repeats the id 'a'"):
        read_requests(write_file("r.csv", "id,text\na,one thing\na,another thing"))


def test_ontologies_are_found_by_file_name_or_by_iri(write_file, tmp_path):
    write_file("books.ttl", "<#Novel> rdfs:subClassOf <#Book> . <#Book> a owl:Class .")
    write_file("v2.ttl", "<http://e.org/cars/Van> rdfs:subClassOf <http://e.org/cars/Car> .")
    write_file("moved.ttl", "<http://new.org/m#Boat> rdfs:subClassOf <http://new.org/m#Craft> .")
    write_file("unused.ttl", "<http://e.org/u#Bus> rdfs:subClassOf <http://e.org/u#Van> .")
    write_file("broken.owl", "<rdf:RDF")
    known = ["http://e.org/cars/Van", "http://e.org/o/books.owl#Novel", "http://old.org/moved.owl#Boat"]
    with pytest.warns(OntosimWarning, match="1 of the 4 concepts"):
        concepts = load_concepts(make_services_referencing(*known, "http://e.org/o/books.owl#Van"), tmp_path)
    assert [concepts.ontology.names[concepts.indices[iri]] for iri in known] == [*known[:2], "http://new.org/m#Boat"]
    assert (concepts.missing, len(concepts.ontology)) == (("http://e.org/o/books.owl#Van",), 6)
    with pytest.raises(InputError, match="No ontology that the services reference"):
        load_concepts(make_services_referencing("http://e.org/none#A"), tmp_path)


def test_declared_ontology_iri_precedes_stem_match(write_file, tmp_path):
    write_file(
        "m.ttl",
        """<http://new.org/m.owl> a owl:Ontology .
        <http://new.org/m.owl#Boat> rdfs:subClassOf <http://other.org/m#Boat> .""",
    )
    concepts = load_concepts(make_services_referencing("http://old.org/m#Boat"), tmp_path)
    assert [concepts.ontology.names[i] for i in concepts.indices.values()] == ["http://new.org/m.owl#Boat"]


def test_loaded_ontology_is_accepted():
    health = ontosim.load("example:health")
    iri = "https://example.org/health#Tooth"
    assert load_concepts(make_services_referencing(iri), health).indices == {iri: health.index("Tooth")}


def assert_loads_or_raises(name, data):
    try:
        assert read_single_file(Source(name, data)).services[0].operations
    except InputError as error:
        assert name in str(error)


@ignore_warnings
@settings(max_examples=500)
@given(st.sampled_from(FILES), st.data())
def test_mutated_files_load_or_raise_input_error(path, data):
    content = path.read_bytes()
    start = data.draw(st.integers(0, len(content)))
    end = data.draw(st.sampled_from([start, start + 1, start + 9, start + 60, len(content)]))
    patch = data.draw(st.binary(max_size=3) | st.sampled_from([b"<", b'"', b"{", b"&", b"*a ", b": ", b"\n"]))
    assert_loads_or_raises(path.name, content[:start] + patch + content[end:])


@ignore_warnings
@settings(max_examples=500)
@given(st.sampled_from([path for path in FILES if path.suffix in (".json", ".yaml")]), st.data())
def test_wrong_value_types_load_or_raise_input_error(path, data):
    document = parse_document(path.read_text())
    containers = [document]
    for container in containers:
        values = container.values() if isinstance(container, dict) else container
        containers += [value for value in values if value and isinstance(value, dict | list)]
    container = data.draw(st.sampled_from(containers))
    keys = [*container, "$ref", "allOf", "items"] if isinstance(container, dict) else range(len(container))
    replacements = [None, True, 1, "", "#", "\ud800\0", [], [[]], [{}], {}, {"$ref": "#"}, {"a": []}]
    container[data.draw(st.sampled_from(keys))] = data.draw(st.sampled_from(replacements))
    assert_loads_or_raises("a.json", json.dumps(document).encode())


@pytest.mark.parametrize(
    ("directory", "service_count", "skipped_count"),
    [
        ("owls-tc4", 1083 + 42, 2),
        ("sawsdl-tc3", 1080 + 42, 2),
        ("jgd-wsdl", 50, 0),
        ("restbench", 2, 3),
        ("toole", 1, 3),
    ],
)
@ignore_warnings
def test_every_public_service_loads(shared_data, directory, service_count, skipped_count):
    catalogue = read_catalogue(shared_data / "services" / directory)
    assert (len(catalogue.services), len(catalogue.skipped), catalogue.broken) == (service_count, skipped_count, ())


@ignore_warnings
def test_public_request_concepts_resolve(shared_data):
    requests = read_requests(shared_data / "services/owls-tc4/queries")
    concepts = load_concepts(requests.services, shared_data / "services/ontology")
    novel = next(iri for iri in concepts.indices if iri.endswith("books.owl#Novel"))
    assert concepts.ontology.names[concepts.indices[novel]] == novel
    assert len(concepts.missing) < len(concepts.indices) / 20


@pytest.mark.parametrize("others", [[], ["Hi, find a dentist"], ["Send an ambulance to my house"]])
def test_comma_after_one_word_does_not_make_an_id(write_file, others):
    lines = ["Hello, book an eye test", *others]
    requests = read_requests(write_file("requests.txt", "\n".join(lines))).services
    assert [request.description for request in requests] == lines
