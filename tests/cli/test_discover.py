from math import log2
from pathlib import Path

import pytest

RUN = "query_id\tservice_id\toperation_id\tscore\n" + "".join(
    f"q\t{name}\t{name}{score}\t{score}\n" for name, score in zip("abacd", (9, 8, 7, 6, 5), strict=True)
)


def test_text_query_finds_operation(ontosim):
    result = ontosim("discover example:services book an eye test -k 2")
    assert list(result.rows[0]) == ["query_id", "rank", "service_id", "operation_id", "score"]
    assert (result.get_column("rank"), result.rows[0]["service_id"]) == (["1", "2"], "eye-test.owls")
    assert "Method:" in result.err


def test_request_table_keeps_ids_and_warns_on_unknown_words(ontosim):
    Path("requests.csv").write_text("id,text\nb,send an ambulance\na,xyzzy\n")
    result = ontosim("discover example:services --requests requests.csv -k 1")
    assert (result.get_column("query_id"), result.get_column("service_id")) == (["b"], ["ambulance.wsdl"])
    assert "no word or concept of a," in result.err


@pytest.mark.parametrize(
    "arguments", ["", "x --duplicates", "x --min-score 2", "--duplicates -k 1", "--request no.wsdl", "no.wsdl"]
)
def test_invalid_arguments_report_error(ontosim, arguments):
    result = ontosim(f"discover example:services {arguments}")
    assert result.status and result.err.startswith("Error:") and "unexpectedly" not in result.err


@pytest.mark.parametrize(
    ("missed", "relevant_count", "ideal"), [("", 2, 3 + 2 / log2(3)), ("q,z,1\n", 3, 3.5 + 2 / log2(3))]
)
def test_run_is_scored_by_service(ontosim, missed, relevant_count, ideal):
    Path("run.tsv").write_text(RUN)
    Path("judged.csv").write_text("query,service,grade\nq,a,2\nq,c,3\nq,d,0\n" + missed)
    (row,) = ontosim("evaluate discovery run.tsv judged.csv -k 2").rows
    expected = {"map": (1 + 2 / 3) / relevant_count, "ndcg": (2 + 3 / 2) / ideal, "recall_at_2": 1 / relevant_count}
    expected |= {"ndcg_at_2": 2 / (3 + 2 / log2(3)), "precision_at_2": 1 / 2}
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected, abs=1e-6)


def test_judgements_with_disjoint_ids_are_rejected(ontosim):
    Path("run.tsv").write_text(RUN)
    Path("judged.csv").write_text("query,service\nq,a.wsdl\n")
    assert "same ids" in ontosim("evaluate discovery run.tsv judged.csv").err


def test_bedrock_tools_are_read(ontosim):
    Path("request.json").write_text(
        '{"toolConfig": {"tools": [{"toolSpec": {"name": "top_song", "inputSchema": {"json": {}}}}]}}'
    )
    assert ontosim("discover request.json song").get_column("operation_id") == ["top_song"]


def test_unsupported_service_format_is_reported(ontosim):
    Path("apis").mkdir()
    Path("apis/tools.json").write_text('[{"name": "top_song", "description": "Finds a song."}]')
    Path("apis/shop.json").write_text('{"asyncapi": "3.0.0", "info": {"title": "Shop"}}')
    result = ontosim("discover apis song")
    assert result.get_column("operation_id") == ["top_song"]
    assert "shop.json: It is AsyncAPI" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("", "or both"), ("--annotations x --catalogue x", "Give --ontology"), ("--catalogue -", "carries the protocol")],
)
def test_serve_rejects_invalid_inputs(ontosim, arguments, message):
    result = ontosim(f"serve {arguments}")
    assert result.status == 2 and message in result.err
