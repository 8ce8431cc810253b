"""The inputs, mutation, caching and pickling of `ServiceCatalogue`."""

import json
import pickle

import pandas as pd
import polars as pl
import pytest
from mcp.types import ListToolsResult, Tool

import ontosim
from ontosim import InputError, OntosimWarning, ServiceCatalogue, UnknownNameError
from ontosim.ontology.services import Service

pytestmark = pytest.mark.filterwarnings("ignore:The cut")

MAIL = {"name": "send_mail", "description": "Send an email", "inputSchema": {"type": "object"}}
WEATHER = {"name": "get_forecast", "description": "Get the weather", "inputSchema": {"type": "object"}}
ROWS = {"name": ["send_mail", "get_forecast"], "description": ["Send an email", "Get the weather"]}


def list_ids(catalogue):
    return {service.id: [operation.id for operation in service.operations] for service in catalogue.services}


@pytest.mark.parametrize(
    "tools",
    [
        [MAIL, WEATHER],
        iter([MAIL, WEATHER]),
        {"tools": [MAIL, WEATHER]},
        [Tool(**MAIL), Tool(**WEATHER)],
        ListToolsResult(tools=[MAIL, WEATHER]),
        dict(zip(*ROWS.values(), strict=True)),
        pd.DataFrame(ROWS),
        pl.DataFrame(ROWS),
    ],
)
def test_tools_in_memory(tools):
    catalogue = ServiceCatalogue(tools)
    assert list_ids(catalogue) == {"tools": ["send_mail", "get_forecast"]}
    assert catalogue.discover(text="weather", k=1)["operation_id"] == ["get_forecast"]


@pytest.mark.parametrize("tools", [5, None, [MAIL, object()], [{"description": "No name"}]])
def test_invalid_tools_raise(tools):
    with pytest.raises(InputError):
        ServiceCatalogue(tools)


def test_item_that_is_no_tool_is_reported():
    with pytest.warns(OntosimWarning, match="not tool definitions: 'tools.json'"):
        assert len(ServiceCatalogue([MAIL, "tools.json"])) == 1


def test_add_and_remove_equal_a_new_catalog():
    catalogue = ServiceCatalogue()
    with pytest.warns(OntosimWarning, match="nothing is ranked"):
        assert len(catalogue.discover(text="email")) == len(catalogue.duplicates()) == 0
    catalogue.add({"mail": [MAIL | {"description": "Outdated"}, WEATHER], "old": [WEATHER]})
    catalogue.add(MAIL, service_id="mail")
    catalogue.add([WEATHER], service_id="sky")
    with pytest.raises(UnknownNameError, match="occurs in mail, old, sky"):
        catalogue.remove("get_forecast")
    with pytest.raises(UnknownNameError, match="'absent' is unknown"):
        catalogue.remove(["old", "absent"])
    catalogue.remove("old")
    catalogue.remove("get_forecast", service_id="mail")
    assert list_ids(catalogue) == {"mail": ["send_mail"], "sky": ["get_forecast"]}
    expected = ontosim.discover({"mail": [MAIL], "sky": [WEATHER]}, text="email the weather")
    assert list(catalogue.discover(text="email the weather")) == list(expected)


@pytest.mark.parametrize("options", [{}, {"measure": "lin"}, {"cache": False}])
def test_catalog_pickles(options):
    catalogue = ServiceCatalogue("example:services", **options)
    requests = ["find a dentist", catalogue.services[2]]
    expected = list(catalogue.discover(requests, explain=True))
    assert list(pickle.loads(pickle.dumps(catalogue)).discover(requests, explain=True)) == expected


def test_second_run_neither_reads_nor_indexes(tmp_path, monkeypatch):
    (path := tmp_path / "tools.json").write_text(json.dumps([MAIL, WEATHER]))
    expected = list(ontosim.discover(path, text="email", details=True))
    monkeypatch.delattr("ontosim.formats.services.catalogue.read_locations")
    monkeypatch.delattr("ontosim.discovery.index.build_text_arrays")
    assert list(ontosim.discover(path, text="email", details=True)) == expected


def test_cache_follows_referenced_files(tmp_path):
    paths = {"/a": {"$ref": ".hidden/a.json"}, "/b": {"get": {}}}
    (path := tmp_path / "api.json").write_text(json.dumps({"openapi": "3.0.0", "paths": paths}))
    with pytest.warns(OntosimWarning, match="/a are missing"):
        assert len(ServiceCatalogue(path)) == 1
    (tmp_path / ".hidden").mkdir()
    for method in ("put", "post", "put"):
        (tmp_path / ".hidden/a.json").write_text(json.dumps({method: {}}))
        assert list_ids(ServiceCatalogue(path)) == {"api.json": [f"{method.upper()} /a", "GET /b"]}


def test_tables_of_tools_requests_and_judgements(tmp_path):
    (path := tmp_path / "tools.csv").write_text("tool,about,active,owner\nsend,Send mail,yes,a\nold,Send mail,no,b\n")
    with pytest.warns(OntosimWarning) as caught:
        catalogue = ServiceCatalogue(path, columns={"text": "about"})
    assert list_ids(catalogue) == {"tools.csv": ["send"]}
    assert any("owner" in str(warning.message) for warning in caught)
    for requests in (pl.DataFrame({"id": ["q"], "text": ["mail"]}), pd.Series({"q": "send my mail"})):
        assert (run := catalogue.discover(requests))["query_id"] == ["q"]
    judgements = pd.DataFrame({"query": ["q", "q"], "tool": ["send", "old"], "status": ["approved", "declined"]})
    assert ontosim.evaluate_discovery(run.to_pandas(), judgements)["recall_at_5"][0] == 1


def test_remove_retains_a_service_that_never_had_operations():
    catalogue = ServiceCatalogue([Service("sky", description="Weather forecasts")])
    catalogue.add(MAIL)
    catalogue.remove("send_mail")
    assert [service.id for service in catalogue.services] == ["sky"]
