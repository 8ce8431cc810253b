import pytest

from ontosim import OntosimWarning
from ontosim.errors import InputError
from ontosim.formats.services.catalogue import read_catalogue
from ontosim.ontology.services import Atom, Parameter, walk_parameters

NAMESPACE = "http://e.org/o#"


def make_owls(body, version="1.1"):
    names = {"s": "Service", "p": "Profile", "c": "Process", "x": "generic/Expression"}
    declarations = " ".join(
        f'xmlns:{prefix}="http://www.daml.org/services/owl-s/{version}/{name}.owl#"' for prefix, name in names.items()
    )
    return f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" {declarations}
        xmlns:swrl="http://www.w3.org/2003/11/swrl#">{body}</rdf:RDF>"""


def make_wsdl(schema, inputs='<part name="p" type="t:A"/>', extra=""):
    return f"""<definitions name="Shop" xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:t="urn:t"
        xmlns:x="http://www.w3.org/2001/XMLSchema" xmlns:s="http://www.w3.org/ns/sawsdl">
      <types><x:schema targetNamespace="urn:t">{schema}</x:schema></types>
      <message name="In">{inputs}</message>
      <portType name="P"><operation name="buy"><input message="t:In"/></operation></portType>{extra}
    </definitions>"""


def make_complex_type(name, **fields):
    elements = "".join(f'<x:element name="{field}" type="{kind}"/>' for field, kind in fields.items())
    return f'<x:complexType name="{name}"><x:sequence>{elements}</x:sequence></x:complexType>'


def get_names(parameters):
    return [parameter.name for parameter in parameters]


def test_profile_inherits_parameters_from_process(read_operations):
    (operation,) = read_operations(
        make_owls(f"""<s:Service rdf:ID="S"><s:presents rdf:resource="#P"/>
        <s:describedBy rdf:resource="#Buy"/></s:Service>
        <p:Profile rdf:ID="P"><p:serviceName> Book\n shop </p:serviceName>
          <p:textDescription xml:lang="de">Verkauft.</p:textDescription>
          <p:textDescription xml:lang="en">Sells.</p:textDescription></p:Profile>
        <c:AtomicProcess rdf:ID="Step"/>
        <c:CompositeProcess rdf:ID="Buy"><c:hasInput><c:Input rdf:ID="book">
          <c:parameterType>{NAMESPACE}Book</c:parameterType></c:Input></c:hasInput>
          <c:hasOutput><c:Output rdf:ID="n"><c:parameterType
            rdf:resource="http://www.w3.org/2001/XMLSchema#int"/></c:Output></c:hasOutput></c:CompositeProcess>""")
    )
    assert operation[:3] == ("Buy", "Book shop", "Sells.")
    assert operation.inputs == (Parameter("book", "", (NAMESPACE + "Book",), "Book"),)
    assert operation.outputs == (Parameter("n", "", (), "int"),)


def test_owls_1_0(read_operations):
    body = f"""<c:AtomicProcess rdf:ID="Buy">
      <c:hasOutput><c:ConditionalOutput rdf:ID="o">
        <c:coType rdf:resource="{NAMESPACE}Bill"/></c:ConditionalOutput></c:hasOutput>
      <c:hasPrecondition><c:Condition rdf:ID="HasAccount"/></c:hasPrecondition>
      <c:hasEffect><c:ConditionalEffect>
        <c:ceEffect rdf:resource="#Shipped"/></c:ConditionalEffect></c:hasEffect>
    </c:AtomicProcess>"""
    (operation,) = read_operations(make_owls(body, "1.0"))
    assert operation.outputs[0].concepts == (NAMESPACE + "Bill",)
    assert (operation.preconditions, operation.effects) == ((Atom("HasAccount"),), (Atom("Shipped"),))


def test_turtle_parameters_in_sibling_file(write_file):
    prefix = "@prefix : <http://www.daml.org/services/owl-s/1.2/Profile.owl#> .\n"
    write_file("process.ttl", f'{prefix}<#book> :parameterType "{NAMESPACE}Book" .')
    path = write_file("a.ttl", prefix + '<#P> :serviceName "Shop" ; :hasInput <http://e.org/process.ttl#book> .')
    assert read_catalogue(path).services[0].operations[0].inputs[0].concepts == (NAMESPACE + "Book",)


SWRL_LIST = f"""<swrl:AtomList><rdf:first><swrl:IndividualPropertyAtom>
  <swrl:propertyPredicate rdf:resource="{NAMESPACE}owns"/><swrl:argument1 rdf:resource="#a"/>
  <swrl:argument2 rdf:resource="#b"/></swrl:IndividualPropertyAtom></rdf:first>
  <rdf:rest rdf:resource="http://www.w3.org/1999/02/22-rdf-syntax-ns#nil"/></swrl:AtomList>"""
OWNS = Atom(NAMESPACE + "owns", ("a", "b"))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f'<x:expressionBody rdf:parseType="Literal">{SWRL_LIST}</x:expressionBody>', [OWNS]),
        (f"<x:expressionObject>{SWRL_LIST}</x:expressionObject>", [OWNS]),
        (f"<x:expressionBody>{NAMESPACE}owns(?a, ?b) ^ Rich(?a)</x:expressionBody>", [OWNS, Atom("Rich", ("a",))]),
        (
            f"<x:expressionBody>(forall (?a - T) "
            f"(and ({NAMESPACE}owns ?{NAMESPACE}a ?b) (not (Poor ?a))))</x:expressionBody>",
            [OWNS, Atom("Poor", ("a",), negated=True)],
        ),
    ],
)
def test_conditions(read_operations, body, expected):
    condition = f"<c:hasPrecondition><x:Condition>{body}</x:Condition></c:hasPrecondition>"
    (operation,) = read_operations(make_owls(f'<c:AtomicProcess rdf:ID="Buy">{condition}</c:AtomicProcess>'))
    assert list(operation.preconditions) == expected


def test_nested_types_with_extension_choice_and_a_cycle(read_operations):
    schema = f"""<x:complexType name="A" s:modelReference="{NAMESPACE}A  {NAMESPACE}Also"><x:complexContent>
        <x:extension base="t:Base">
        <x:choice><x:element name="again" type="t:A"/><x:element ref="t:b"/></x:choice>
        <x:attribute name="lang" type="x:string" use="required"/>
        </x:extension></x:complexContent></x:complexType>
      <x:element name="b" type="t:string" s:modelReference="{NAMESPACE}B"/>
      {make_complex_type("Base", id="x:string")}{make_complex_type("string", deep="t:Code")}
      <x:simpleType name="Code" s:modelReference="{NAMESPACE}Code"/>"""
    (parameter,) = read_operations(make_wsdl(schema))[0].inputs
    assert parameter.concepts == (NAMESPACE + "A", NAMESPACE + "Also")
    assert parameter.fields == (
        Parameter("id", type_name="string"),
        Parameter("again", "", parameter.concepts, "A", False),
        Parameter(
            "b", "", (NAMESPACE + "B",), "string", False, (Parameter("deep", "", (NAMESPACE + "Code",), "Code"),)
        ),
        Parameter("lang", type_name="string"),
    )


def test_wrapper_is_unwrapped_and_bindings_are_deduplicated(read_operations):
    schema = '<x:element name="buy" type="t:A"/>' + make_complex_type("A", isbn="x:string")
    extra = """<message name="Get"><part name="isbn" type="x:string"/></message>
      <portType name="Get"><operation name="buy"><input message="t:Get"/></operation></portType>
      <portType name="Other"><operation name="buy"/></portType>"""
    result = read_operations(make_wsdl(schema, '<part name="parameters" element="t:buy"/>', extra))
    assert [(operation.id, get_names(operation.inputs)) for operation in result] == [("buy", ["isbn"]), ("buy (2)", [])]


def test_only_relative_imports_are_opened(write_file, read_operations):
    namespace = 'xmlns:x="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:t"'
    write_file("types/a.xsd", f"<x:schema {namespace}>{make_complex_type('A', isbn='x:string')}</x:schema>")
    assert get_names(read_operations(make_wsdl('<x:include schemaLocation="types/a.xsd"/>'))[0].inputs[0].fields) == [
        "isbn"
    ]
    with pytest.warns(OntosimWarning, match="are unresolved.*a.xsd"):
        result = read_operations(make_wsdl('<x:include schemaLocation="file:types/a.xsd"/>'))
    assert result[0].inputs[0].fields == ()


def test_exponential_types_are_bounded_and_reach_leaves(read_operations):
    levels = [
        make_complex_type(f"A{level or ''}", left=f"t:A{level + 1}", right=f"t:A{level + 1}") for level in range(40)
    ]
    bottom = f'<x:simpleType name="A40" s:modelReference="{NAMESPACE}Deep"/>'
    fields = list(walk_parameters(read_operations(make_wsdl("".join(levels) + bottom))[0].inputs))
    assert len(fields) < 300
    assert fields[-1].concepts == (NAMESPACE + "Deep",)


def test_root_is_detected_after_prolog(read_operations):
    assert read_operations('<!DOCTYPE d [<!ENTITY e "<b>x</b>">]><!-- <a> -->' + make_wsdl(""))[0].id == "buy"


def test_external_entity_raises(read_operations):
    with pytest.raises(InputError, match="never opened"):
        read_operations('<!DOCTYPE d [<!ENTITY e SYSTEM "other.txt">]>' + make_wsdl("&e;"))


def test_prefixes_are_resolved_in_their_scope(read_operations):
    books = (
        f'<x:schema targetNamespace="urn:b" xmlns:n="urn:b">{make_complex_type("Item", title="x:string")}</x:schema>'
    )
    cars = make_complex_type("Item", model="x:string") + make_complex_type("A", item="n:Item")
    text = make_wsdl(cars).replace("<types><x:schema", f'<types>{books}<x:schema xmlns:n="urn:t"')
    (item,) = read_operations(text)[0].inputs[0].fields
    assert get_names(item.fields) == ["model"]


@pytest.mark.parametrize(("protocol", "expected"), [("soap", ["buy", "buy (2)"]), ("http", ["buy"])])
def test_operation_with_other_outputs_is_kept_unless_it_is_an_http_binding(read_operations, protocol, expected):
    extra = f"""<message name="Out"><part name="weight" type="x:double"/></message>
      <portType name="Q"><operation name="buy"><input message="t:In"/><output message="t:Out"/></operation></portType>
      <binding name="B" type="t:Q"><binding xmlns="http://schemas.xmlsoap.org/wsdl/{protocol}/"/></binding>"""
    assert [operation.id for operation in read_operations(make_wsdl("", extra=extra))] == expected
