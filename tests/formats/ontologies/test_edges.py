import pytest

from ontosim import OntosimWarning, load
from ontosim.errors import InputError, OptionError

ZOO = {"animal": [], "cat": ["animal"], "dog": ["animal"]}


def get_parent_ids(ontology):
    return {concept.id: [parent.id for parent in concept.parents] for concept in ontology}


@pytest.fixture
def load_table(tmp_path):
    def load_table(text, **options):
        (tmp_path / "a").write_text(text)
        return load(tmp_path / "a", **options)

    return load_table


@pytest.mark.parametrize(
    "text",
    [
        "cat\tanimal\ndog\tanimal\n",
        "Parent ID;Child ID\nanimal;cat\n\nanimal;dog\n",
        "Name,Parent\nanimal,\ncat,animal\ndog,animal\n",
        "id,parent\nanimal,NA\ncat,animal\ndog,animal\n",
        "subject,predicate,object\ncat,rdfs:subClassOf,animal\ndog,is_a,animal\ndog,chases,cat\n",
    ],
)
def test_tables(load_table, text):
    assert get_parent_ids(load_table(text)) == ZOO


def test_labels_and_several_parents(load_table):
    ontology = load_table("Class ID,Preferred Label,Parents\n1,pet,\n2,hunter,\n3,cat,1|2\n")
    assert [parent.label for parent in ontology["cat"].parents] == ["pet", "hunter"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("low,high\ncat,animal\ndog,animal\n", "child and parent"), ("child,parent\na,b\n,b\n", "no child")],
)
def test_ambiguous_tables_are_rejected(load_table, text, message):
    with pytest.raises(InputError, match=message):
        load_table(text)


def test_edges():
    assert get_parent_ids(load(zip(["cat", "dog", "animal"], ["animal", "animal", None], strict=True))) == ZOO
    assert get_parent_ids(load([(1, float("nan")), (2, 1.0)])) == {"1": [], "2": ["1"]}
    assert get_parent_ids(load([("tail", "cat", "part_of")], relations="part_of")) == {"cat": [], "tail": ["cat"]}


def test_reversed_edges_warn():
    with pytest.warns(OntosimWarning, match="reversed"):
        load([("animal", "cat"), ("animal", "dog"), ("animal", "bird")])


@pytest.mark.parametrize("source", [[], [("a",)], [("a", "b"), "cd"], [(None, "b")], {"a": "b"}, 3])
def test_invalid_edge_lists_are_rejected(source):
    with pytest.raises((InputError, OptionError), match=r"\(child, parent\)"):
        load(source)


def test_graphs():
    networkx = pytest.importorskip("networkx")
    graph = networkx.DiGraph([("cat", "animal"), ("dog", "animal")])
    assert get_parent_ids(load(graph)) == get_parent_ids(load(networkx.MultiDiGraph(graph))) == ZOO
    with pytest.raises(InputError, match="undirected"):
        load(graph.to_undirected())


class ObonetGraph:
    def is_directed(self):
        return True

    is_multigraph = is_directed

    def nodes(self, data):
        cat = {"name": "cat", "def": '"It says \\"mew\\"." [A:1]', "synonym": ['"puss" EXACT []']}
        return [("Z:1", {"name": "animal"}), ("Z:2", cat), ("Z:3", {"alt_id": ["Z:30"]}), ("Z:4", {})]

    def edges(self, keys, data):
        return [("Z:2", "Z:1", "is_a", {}), ("Z:3", "Z:2", "part_of", {})]


def test_obonet_graph():
    ontology = load(ObonetGraph())
    assert get_parent_ids(ontology) == {"Z:1": [], "Z:2": ["Z:1"], "Z:3": [], "Z:4": []}
    assert (ontology["puss"].label, ontology["puss"].definition) == ("cat", 'It says "mew".')
    assert get_parent_ids(load(ObonetGraph(), relations="is_a,part_of"))["Z:3"] == ["Z:2"]
