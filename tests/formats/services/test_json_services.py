import json

import pytest
import yaml

from ontosim import OntosimWarning
from ontosim.errors import InputError
from ontosim.formats.services.catalogue import read_catalogue
from ontosim.ontology.services import Parameter, walk_parameters

TEXT = {"type": "string"}


def make_openapi(schema, **components):
    response = {"content": {"text/plain": {"schema": TEXT}, "application/json": {"schema": schema}}}
    paths = {"/a": {"get": {"responses": {"200": response, "404": {"schema": TEXT}}}}}
    return {"openapi": "3.0.0", "paths": paths, "s": components}


def summarize_parameters(parameters):
    return [(parameter.name, parameter.required) for parameter in parameters]


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump, lambda value: json.dumps(value).encode("utf-16")])
def test_swagger(read_operations, dump):
    body = {"name": "pet", "in": "body", "required": True, "schema": {"$ref": "#/definitions/a~1b"}}
    item = {
        "parameters": [{"name": "id", "in": "path", "type": "string"}, {"$ref": "#/parameters/v"}],
        "put": {
            "summary": "Change a <b>pet</b> &amp; save.",
            "tags": ["pets"],
            "parameters": [{"name": "v", "in": "query", "type": "integer", "required": True}, body],
            "responses": {"default": {"schema": {"type": "array", "items": TEXT}}},
        },
    }
    pet = {"required": ["name"], "properties": {"key": {"readOnly": True}, "name": TEXT, "on": TEXT}}
    shared = {"parameters": {"v": {"name": "v", "in": "query"}}, "definitions": {"a/b": pet}}
    (operation,) = read_operations(dump({"swagger": "2.0", "paths": {"/pets/{id}": item}, **shared}))
    assert (operation.id, operation.description, operation.tags) == (
        "PUT /pets/{id}",
        "Change a pet & save.",
        ("pets",),
    )
    assert summarize_parameters(operation.inputs) == [("id", True), ("v", True), ("name", True), ("on", False)]
    assert operation.outputs == (Parameter("response", type_name="string"),)


def test_compositions_and_cycles(read_operations):
    base = {"required": ["id"], "properties": {"id": TEXT, "parent": {"$ref": "#/s/Pet"}}}
    kinds = [{"required": [name], "properties": {name: TEXT}} for name in ("bark", "purr")]
    pet = {"allOf": [{"$ref": "#/s/Base"}, {"$ref": "#/s/Pet"}], "oneOf": kinds}
    outputs = read_operations(make_openapi({"$ref": "#/s/Pet"}, Pet=pet, Base=base))[0].outputs
    assert sorted(summarize_parameters(outputs)) == [("bark", False), ("id", True), ("parent", False), ("purr", False)]
    assert Parameter("parent", type_name="Pet", required=False) in outputs


def test_references_are_confined_to_catalog_directory(write_file):
    pet = "Pet: {properties: {tag: {$ref: '#/Tag'}}}\nTag: {description: A tag}"
    write_file("apis/shared/pet.yaml", pet)
    write_file("outside.yaml", pet)
    inside = write_file("apis/v1/a.json", make_openapi({"$ref": "../shared/pet.yaml#/Pet"}))
    write_file("apis/v1/b.json", make_openapi({"$ref": "../../outside.yaml#/Pet"}))
    with pytest.warns(OntosimWarning, match="1 references are unresolved.*outside"):
        catalogue = read_catalogue(inside.parent.parent)
    outputs = [service.operations[0].outputs for service in catalogue.services]
    assert outputs[0] == (Parameter("tag", "A tag", type_name="Tag", required=False),)
    assert outputs[1] == (Parameter("response", type_name="Pet"),)
    assert catalogue.skipped == ("shared/pet.yaml",)


def test_yaml_alias_expansion_is_bounded(read_operations):
    lines = ["openapi: 3.0.0", "s0: &s0 {type: string}"]
    for level in range(1, 30):
        fields = ", ".join(f"{name}: *s{level - 1}" for name in "abcdefghi")
        lines.append(f"s{level}: &s{level} {{<<: [*s{level - 1}, *s{level - 1}], properties: {{{fields}}}}}")
    lines.append("paths: {/a: {get: {responses: {200: {schema: *s29}}}}}")
    fields = list(walk_parameters(read_operations("\n".join(lines))[0].outputs))
    assert 9 * 29 <= len(fields) <= 1000
    assert fields[0].type_name == "string"


@pytest.mark.parametrize("start", ["openapi: 3.0.0\npaths: ", '{"paths": '])
def test_deep_nesting_raises(read_operations, start):
    with pytest.raises(InputError, match="nesting depth"):
        read_operations(start + "[" * 100_000)


SCHEMA = {"type": "object", "properties": {"city": {"$ref": "#/$defs/C"}}, "required": ["city"], "$defs": {"C": TEXT}}
TOOL = {"name": "weather", "description": "Tells the weather."}


@pytest.mark.parametrize(
    "content",
    [
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [TOOL | {"inputSchema": SCHEMA}]}},
        [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}, {"type": "web_search"}],
        {"model": "m", "tools": [TOOL | {"input_schema": SCHEMA}]},
        {"tools": [{"functionDeclarations": [TOOL | {"parameters": SCHEMA}]}]},
        {"weather": {"description": TOOL["description"], "parameters": SCHEMA}},
        [TOOL | {"parameters": [{"name": "city", "required": True}]}],
        TOOL | {"parameters": SCHEMA},
    ],
)
def test_tool_lists(read_operations, content):
    (operation,) = read_operations(content)
    assert operation[:3] == ("weather", "weather", "Tells the weather.")
    assert summarize_parameters(operation.inputs) == [("city", True)]


@pytest.mark.parametrize(
    "content",
    [
        '{"name": "a", "description": "Adds, then rounds"}\n\n{"name": "b", "description": "Books a room"}\n',
        {"a": "Adds, then rounds", "b": "Books a room"},
        "- name: a\n  description: Adds, then rounds\n- name: b\n  description: Books a room",
        "Description;Tool name\r\nAdds, then rounds;a\r\n\r\nBooks a room;b",
        '```json\n// Ours\n{"a": "Adds, then rounds", "b": "Books a room"}\n```\n',
        "a\tAdds, then rounds\nb\tBooks a room",
    ],
)
def test_names_with_descriptions(read_operations, content):
    descriptions = [(operation.id, operation.description) for operation in read_operations(content)]
    assert descriptions == [("a", "Adds, then rounds"), ("b", "Books a room")]


def test_unnamed_tool_raises(read_operations):
    with pytest.raises(InputError, match="Tool 2 has no name"):
        read_operations([TOOL, {"description": "Nameless."}])


def get_names(parameters):
    return [parameter.name for parameter in parameters]


def test_openapi_3_2_operations_and_media_types(read_operations):
    pet = {"properties": {"petName": TEXT}}
    path_item = {
        "get": {"responses": {"200": {"content": {"application/json": {"$ref": "#/s/Pet"}}}}},
        "query": {"responses": {"200": {"content": {"application/jsonl": {"itemSchema": pet}}}}},
        "additionalOperations": {"COPY": {"summary": "Copy a pet"}},
    }
    operations = read_operations({"openapi": "3.2.0", "paths": {"/pets": path_item}, "s": {"Pet": {"schema": pet}}})
    assert {operation.id: get_names(operation.outputs) for operation in operations} == {
        "GET /pets": ["petName"],
        "QUERY /pets": ["petName"],
        "COPY /pets": [],
    }


@pytest.mark.parametrize("keyword", ["allOf", "oneOf"])
def test_definitions_of_one_property_are_merged(read_operations, keyword):
    schema = {keyword: [{"properties": {"data": {"type": "object"}}}, {"properties": {"data": {"$ref": "#/s/Pet"}}}]}
    (data,) = read_operations(make_openapi(schema, Pet={"properties": {"petName": TEXT}}))[0].outputs
    assert (data.name, get_names(data.fields)) == ("data", ["petName"])


@pytest.mark.parametrize("wrap", [lambda schema: schema, lambda schema: {"allOf": [schema]}])
def test_read_only_and_write_only_follow_references(read_operations, wrap):
    properties = {"id": wrap({"$ref": "#/s/Id"}), "name": TEXT, "password": wrap({"$ref": "#/s/Secret"})}
    pet = {"required": ["id", "name"], "properties": properties}
    document = make_openapi(pet, Id={"readOnly": True}, Secret={"writeOnly": True})
    document["paths"]["/a"]["get"]["requestBody"] = {"required": True, "content": {"text/json": {"schema": pet}}}
    (operation,) = read_operations(document)
    assert summarize_parameters(operation.inputs) == [("name", True), ("password", False)]
    assert summarize_parameters(operation.outputs) == [("id", True), ("name", True)]


def test_paths_in_other_files_and_in_extensions(write_file, read_operations):
    write_file("paths/index.yaml", "/orders: {$ref: ./orders.yaml}")
    write_file("paths/orders.yaml", "get: {summary: List orders}")
    extension = {"/blobs?comp=lease": {"put": {}}, "/any": {"x-amazon-apigateway-any-method": {}}}
    operations = read_operations({"openapi": "3.0.3", "paths": {"$ref": "paths/index.yaml"}, "x-ms-paths": extension})
    assert [operation.id for operation in operations] == ["GET /orders", "PUT /blobs?comp=lease", "ANY /any"]


def test_missing_operations_are_reported(write_file, tmp_path):
    paths = {"/orders": {"$ref": "../orders.yaml"}}
    write_file("a.json", {"openapi": "3.1.0", "paths": paths | {"/users": {"get": {}}}, "webhooks": {"paid": {}}})
    write_file("b.json", {"openapi": "3.1.0", "paths": paths})
    with pytest.warns(OntosimWarning) as caught:
        catalogue = read_catalogue(tmp_path)
    assert "a.json, the operations of /orders are missing" in str(caught[-1].message)
    assert "1 webhooks" in str(caught[-1].message)
    assert [name for name, reason in catalogue.broken if "/orders are missing" in reason] == ["b.json"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("the user\x80\x99s\x85 rules", "the user s rules"),
        ("|-\n    \t\n    Pays.", "Pays."),
        ("|\n    \tPays.", "Pays."),
    ],
)
def test_yaml_control_characters_and_tabs(read_operations, value, expected):
    (operation,) = read_operations(f"openapi: 3.0.3\npaths:\n /a:\n  get:\n   summary: {value}\n")
    assert operation.description == expected


@pytest.mark.parametrize("wrap", [lambda collection: collection, lambda collection: {"collection": collection}])
def test_postman_collection(read_operations, wrap):
    url = {"raw": "{{base}}/orders/:id", "path": ["orders", ":id"], "variable": [{"key": "id", "description": "Order"}]}
    create = {"method": "post", "url": "https://e.org/{{shop}}/orders?token=secret"}
    create["body"] = {"mode": "raw", "raw": '{"item": {"sku": "{{sku}}"}, "count": {{count}}}'}
    responses = [{"code": 201, "body": '[{"total": 1}]'}, {"code": 400, "body": '{"error": ""}'}]
    items = [
        {"name": "Cancel", "request": {"method": "DELETE", "url": url, "description": {"content": "Cancels."}}},
        {"name": "Create", "request": create, "response": responses},
        {"request": "{{base}}/orders"},
    ]
    cancel, post, get = read_operations(wrap({"info": {"name": "Shop"}, "item": [{"name": "Orders", "item": items}]}))
    assert cancel[:5] == ("DELETE /orders/:id", "Cancel", "Cancels.", ("Orders",), (Parameter("id", "Order"),))
    assert (post.id, get.id) == ("POST /{{shop}}/orders", "GET /orders")
    assert (get_names(post.inputs), get_names(post.outputs)) == (["shop", "token", "item", "count"], ["total"])
    assert "secret" not in repr(post)


MAIL = {"name": "send_mail", "description": "Sends mail."}


@pytest.mark.parametrize(
    "content",
    [
        [{"name": "mail", "tools": [MAIL]}, {"name": "sky", "tools": [TOOL]}],
        [{"name": name, "tools": {"x": {"tools": [tool]}}} for name, tool in (("mail", MAIL), ("sky", TOOL))],
        {"name": "all", "servers": [{"name": "mail", "tools": [MAIL]}, {"server_name": "sky", "tools": [TOOL]}]},
        {"mcpServers": {"mail": {"command": "x", "tools": [MAIL]}, "sky": {"tools": [TOOL]}}},
        {"mail": {"result": {"tools": [MAIL]}}, "sky": {"tools": [TOOL]}},
        {"mail": [MAIL], "sky": [TOOL]},
        {"servers": {"mail": [MAIL], "sky": [TOOL]}},
    ],
)
def test_each_server_of_a_file_is_a_service(write_file, content):
    services = read_catalogue(write_file("a.json", content)).services
    assert [(service.id, get_names(service.operations)) for service in services] == [
        ("a.json#mail", ["send_mail"]),
        ("a.json#sky", ["weather"]),
    ]


def test_server_without_tools_is_reported(read_operations):
    with pytest.warns(OntosimWarning, match="list no tools: idle"):
        operations = read_operations({"mcpServers": {"idle": {"command": "x"}, "mail": {"tools": [MAIL]}}})
    assert get_names(operations) == ["send_mail"]


@pytest.mark.filterwarnings("error")
def test_next_cursor_is_reported_unless_the_next_page_follows(read_operations):
    pages = [{"result": {"tools": [TOOL], "nextCursor": "2"}}, {"result": {"tools": [MAIL]}}]
    assert get_names(read_operations(pages)) == ["weather", "send_mail"]
    with pytest.warns(OntosimWarning, match="one page of a longer list"):
        read_operations(pages[0])


def test_gemini_schemas(read_operations):
    declarations = [
        TOOL | {"parametersJsonSchema": SCHEMA, "responseJsonSchema": SCHEMA},
        TOOL | {"parameters_json_schema": SCHEMA},
        TOOL | {"parameters": {"type": "OBJECT"}},
    ]
    operations = read_operations({"tools": [{"function_declarations": declarations}]})
    sides = [(get_names(operation.inputs), get_names(operation.outputs)) for operation in operations]
    assert sides == [(["city"], ["city"]), (["city"], []), ([], [])]


def test_flat_schema_equals_its_expanded_form(read_operations):
    schema = {"properties": {"a": TEXT | {"description": " An <b>a</b> "}, "b": {"type": "integer"}}, "required": ["b"]}
    flat, expanded = read_operations([TOOL | {"parameters": schema}, TOOL | {"parameters": {"allOf": [schema]}}])
    assert (
        flat.inputs
        == expanded.inputs
        == (Parameter("a", "An a", (), "string", False), Parameter("b", "", (), "integer"))
    )
