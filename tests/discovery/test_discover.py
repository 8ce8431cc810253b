import shutil
from math import log, sqrt

import pytest

import ontosim
from ontosim import InputError, OntosimWarning, OptionError, ServiceCatalogue
from ontosim.formats.source import resolve_path
from ontosim.ontology.services import Atom, Catalogue, Operation, Parameter, Service

pytestmark = pytest.mark.filterwarnings("ignore:The cut")

EXAMPLES = resolve_path("example:services")
ZOO = """@prefix : <http://zoo.example/zoo#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Cat rdfs:subClassOf :Mammal . :Dog rdfs:subClassOf :Mammal . :Oak rdfs:subClassOf :Tree ."""


def make_parameters(text):
    """A capitalized word becomes a concept."""
    return tuple(
        Parameter("", concepts=(f"http://zoo.example/zoo#{word}",)) if word.istitle() else Parameter(word)
        for word in text.split()
    )


def make_operation(inputs="", outputs="", name="", **fields):
    return Operation(name or "op", name, inputs=make_parameters(inputs), outputs=make_parameters(outputs), **fields)


def make_service(identifier, *operations, format="wsdl"):
    return Service(identifier, operations=operations, format=format)


def compute_scores(services, request, **options):
    table = ontosim.discover(Catalogue(tuple(services)), request, None, **options)
    return dict(zip(table["service_id"], table["score"], strict=True))


def compute_signature_score(inputs, outputs):
    return (inputs + outputs) / 4 + sqrt(inputs * outputs) / 2


@pytest.fixture(scope="module")
def health():
    return ServiceCatalogue("example:services")


@pytest.fixture
def zoo(tmp_path):
    (tmp_path / "zoo.ttl").write_text(ZOO)
    return tmp_path


def test_shared_ancestors_are_idf_weighted(zoo):
    services = [
        make_service("cat", make_operation("Cat")),
        make_service("dog", make_operation("Dog")),
        make_service("oak", make_operation("Oak")),
    ]
    mammal, leaf = log(4 / 2.5), log(4 / 1.5)
    expected = {"cat": 1, "dog": 0.65 * mammal / (mammal + leaf), "oak": 0}
    assert compute_scores(services, services[0], ontologies=zoo) == pytest.approx(expected)
    network_scores = compute_scores(services, services[0], ontologies=zoo, measure="fuzzy_network")
    assert network_scores["dog"] == pytest.approx(0.65 * (0.9 + 0.9 - 1))


def test_inputs_and_outputs_are_matched_separately():
    services = [
        make_service("same", make_operation("city", "zip")),
        make_service("reverse", make_operation("zip", "city")),
    ]
    services.append(make_service("more", make_operation("city state", "zip")))
    result = ontosim.discover(Catalogue(tuple(services)), services[0], explain=True)
    signature_scores = {
        row["service_id"]: row["score"] - 0.35 * row["similarity"] for row in result if row["part"] == "text"
    }
    assert signature_scores == pytest.approx(
        {"same": 0.65, "more": 0.65 * compute_signature_score(2 / 3, 1), "reverse": 0}
    )


def test_conditions_count_only_if_both_operations_declare_them():
    def with_effects(name, *effects):
        return make_service(name, make_operation("door", effects=effects))

    services = [
        with_effects("opens", Atom("open")),
        with_effects("shuts", Atom("open", negated=True)),
        with_effects("silent"),
    ]
    assert compute_scores(services, services[0]) == pytest.approx({"opens": 1, "silent": 1, "shuts": 0.95})


def test_service_score_is_assignment_of_operations():
    a, b, c = (make_operation(word, name=word) for word in ("apple", "boat", "cloud"))
    services = [make_service("ab", a, b), make_service("abc", a, b, c), make_service("a", a), make_service("c", c)]
    assert compute_scores(services, services[0]) == pytest.approx({"ab": 1, "abc": 4 / 5, "a": 2 / 3, "c": 0})
    assert compute_scores(services, "boat", by="service") == pytest.approx({"ab": 1, "abc": 1, "a": 0, "c": 0})
    by_operation = ontosim.discover(Catalogue(tuple(services)), services[0], None, by="operation")
    assert by_operation["score"].tolist() == pytest.approx([1] * 5 + [0] * 2)


def test_missing_schemas_do_not_add_similarity():
    services = [make_service(name, make_operation(name=name), format="tools") for name in ("weather", "chess")]
    assert compute_scores(services, services[0]) == {"weather": 1, "chess": 0}


@pytest.mark.parametrize(("name", "text"), [("ZipCode", "zipcodes"), ("listS3Buckets", "buckets"), ("s3_upload", "S3")])
def test_compound_identifiers_match_query_words(name, text):
    assert compute_scores([make_service("a", make_operation(name=name))], text)["a"] > 0


def test_file_names_do_not_affect_scores(tmp_path, health):
    names = {}
    for index, file in enumerate(sorted(EXAMPLES.iterdir(), reverse=True)):
        names[file.name] = f"zebra-{index}{file.suffix}"
        shutil.copy(file, tmp_path / names[file.name])
    shutil.copy(resolve_path("example:health"), tmp_path)  # Found without `ontologies=`.
    renamed = ServiceCatalogue(tmp_path)
    for request in ("find a dentist", EXAMPLES / "child-dentist.owls"):
        before = {
            (names[service_id], operation_id): score
            for _, _, service_id, operation_id, score in health.discover(request, None).rows()
        }
        after = {
            (service_id, operation_id): score
            for _, _, service_id, operation_id, score in renamed.discover(request, None).rows()
        }
        assert after == pytest.approx(before)
    with pytest.warns(OntosimWarning, match="no word or concept of 'zebra'"):
        assert len(renamed.discover("zebra")) == 0


@pytest.mark.parametrize("by", ["operation", "service"])
def test_top_k_is_prefix_of_full_ranking(health, by):
    full_ranking = list(health.discover(EXAMPLES, 10**9, by=by).rows())
    assert len(full_ranking) == 20 * (len(health) if by == "operation" else 20)
    assert list(health.discover(EXAMPLES, 3, by=by).rows()) == [row for row in full_ranking if row[1] <= 3]
    assert all(0 <= row[-1] <= 1 for row in full_ranking)


def test_explanation_lists_assignment_and_reasons(health):
    result = health.discover(EXAMPLES / "child-dentist.owls", 2, explain=True)
    rows = {(row["part"], row["requested"], row["offered"]): row["reason"] for row in result if row["rank"] == 2}
    assert rows["input", "decay", "problem"] == "Oral condition is broader than Tooth decay"
    assert rows["input", "child", ""] == "only in the request"


@pytest.mark.parametrize("min_score", [0.2, 0.4, 0.7])
def test_duplicates_equal_pairwise_discovery(health, min_score):
    expected = {}
    for service in health.services:
        for operation in service.operations:
            # Keep the operation count, which determines the weight of the service name.
            request = service._replace(operations=(operation,) * len(service.operations))
            for _, _, *other, score in health.discover(request, None, by="operation").rows():
                methods = {name.split()[0] for name in (operation.id, other[1]) if " /" in name}
                if score >= min_score and [service.id, operation.id] > other and len(methods) < 2:
                    expected[*other, service.id, operation.id] = score
    assert {row[:4]: row[4] for row in health.duplicates(min_score).rows()} == pytest.approx(expected)
    assert ("POST /appointments", "book_appointment") in [row[1::2] for row in health.duplicates().rows()]


def test_cache_is_keyed_by_content_and_replays_warnings(tmp_path):
    (tmp_path / "broken.wsdl").write_text("<definitions")
    for word in ("apple", "apple", "melon"):
        (tmp_path / "tools.json").write_text(f'[{{"name": "peel", "description": "Peel one {word}"}}]')
        with pytest.warns(OntosimWarning, match="broken.wsdl"):
            assert ontosim.discover(tmp_path, word)["operation_id"] == ["peel"]


def test_missing_ontologies_warn_and_fall_back_to_names(tmp_path):
    shutil.copy(EXAMPLES / "dentist-finder.owls", tmp_path)
    with pytest.warns(OntosimWarning, match="--ontologies"):
        assert ontosim.discover(tmp_path, EXAMPLES / "child-dentist.owls")["score"][0] > 0.3
    with pytest.raises(InputError, match="No ontology"):
        ServiceCatalogue(tmp_path, ontologies=tmp_path)


@pytest.mark.parametrize("arguments", [{"requests": " "}, {"requests": 3}, {"k": 0}, {"k": 1.5}, {"by": "file"}])
def test_invalid_arguments_raise(health, arguments):
    with pytest.raises(OptionError):
        health.discover(**{"requests": "dentist"} | arguments)


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
def test_real_zip_code_services_match(shared_data):
    catalogue = ServiceCatalogue(shared_data / "services/jgd-wsdl")
    by_prefix = {service.id[:4]: service for service in catalogue.services}
    # Distance between zip codes, zip code to city, and city to zip codes; among 50 services.
    for a, b, k in [("5772", "5842", 2), ("5773", "5812", 7), ("5810", "5833", 4)]:
        for request, expected in ((a, b), (b, a)):
            assert by_prefix[expected].id in catalogue.discover(by_prefix[request], k)["service_id"]


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
def test_owls_tc_map_meets_target(shared_data):
    directory = shared_data / "services/owls-tc4"
    run = ontosim.discover(
        directory / "services", directory / "queries", None, ontologies=directory.parent / "ontology"
    )
    assert ontosim.evaluate_discovery(run, directory / "qrels.tsv")["map"][0] >= 0.865
