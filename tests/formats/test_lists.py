import pytest
from strategies import load_text

from ontosim.errors import InputError, OntosimWarning
from ontosim.formats.annotations.loading import load_annotations
from ontosim.formats.lists import parse_concept_pairs, read_concept_table, read_concepts
from ontosim.formats.source import read_source

pytestmark = pytest.mark.filterwarnings("error", "ignore:Unused columns")

LABELS = ["cat", "dog", "bird, wild", "sea lion"]


def read_pairs(path, ontology):
    return parse_concept_pairs(read_concept_table(read_source(path), ontology), ontology)


@pytest.fixture
def read_text(tmp_path):
    ontology = load_text("".join(f"[Term]\nid: Z:{n}\nname: {name}\n\n" for n, name in enumerate(LABELS)))

    def call_reader(reader, text):
        (tmp_path / "f").write_text(text)
        return reader(tmp_path / "f", ontology)

    return call_reader


@pytest.mark.parametrize(
    "text",
    [
        "Z:2\nZ:0\n",
        "bird, wild\ncat\n",
        '"bird, wild"\ncat\n',
        "Term\nbird, wild\ncat\n",
        "Z:2 Z:0",
        "Z:2, Z:0",
        "Z:2 bird\nZ:0 some dog\n",
        "bird, wild\tZ:2\ncat\tZ:0\n",
        '"","ID","Description","p"\n"1","Z:2","bird, wild",0.1\n"2","Z:0","cat",0.2\n',
        "ID\tparent\nZ:2\tZ:1\nZ:0\tZ:1\n",
        "id;term\ng1;Z:2\ng2;Z:0\n",
    ],
)
def test_lists(read_text, text):
    assert read_text(read_concepts, text).tolist() == [2, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dgo\ncat\n", "line 1: 'dgo' is not a concept"),
        ("Z:99\nZ:0\n", "line 1: 'Z:99' is not a concept"),
        ("dgo\nZ:0\n", "'dgo' on line 1 of f is treated as a header"),
        ("cat\nZ:0\n", "1 of 2 rows in f repeat"),
        ("cat\n#N/A\n", "line 2: '#N/A'"),
    ],
)
def test_every_skipped_row_warns(read_text, text, message):
    with pytest.warns(OntosimWarning, match=message):
        assert read_text(read_concepts, text).tolist() == [0]


@pytest.mark.parametrize(
    "text",
    [
        "Z:0 Z:1\nZ:3  Z:0\n",
        "cat,dog\nsea lion,cat\n",
        "object;subject\ndog;cat\ncat;sea lion\n",
        "Z:0\tcat\tZ:1\tdog\t0.5\nZ:3\tsea lion\tZ:0\tcat\t0.1\n",
        "p1,cat,dog,3\np2,sea lion,cat,4\n",
    ],
)
def test_pairs(read_text, text):
    pairs = read_text(read_pairs, text)
    assert (pairs.subject_indices.tolist(), pairs.object_indices.tolist()) == ([0, 3], [1, 0])


def test_pair_order_is_preserved_with_an_unknown_name(read_text):
    with pytest.warns(OntosimWarning, match="unicorn"):
        pairs = read_text(read_pairs, "unicorn\tcat\n")
    assert (pairs.subjects, pairs.objects) == (["unicorn"], ["cat"])


@pytest.mark.parametrize(
    "text",
    [
        "a\tZ:0\nb\tZ:1\n",
        "cat,a\ndog,b\n",
        "a Z:0\nb Z:1\n",
        "Z:0\tcat\ta\nZ:1\tdog\tb\n",
        "source,term,gene\nx,Z:0,a\ny,Z:1,b\n",
    ],
)
def test_annotations(read_text, text):
    assert dict(read_text(load_annotations, text)) == {"a": ("Z:0",), "b": ("Z:1",)}


def test_a_row_without_an_entity_is_reported(read_text):
    with pytest.warns(OntosimWarning, match="no entity.*line 2"):
        assert list(read_text(load_annotations, "a\tZ:0\n\tZ:1\n")) == ["a"]


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_concepts, "Z:0\tZ:1\nZ:2\tZ:3\n", "Columns 1, 2 of f could each be the concept"),
        (read_concepts, "Z:0\n" * 9 + "Z:1,Z:2\n", "could each be the concept .* on line 10"),
        (read_concepts, "id\n", "header and no rows"),
        (read_pairs, "Z:0\nZ:1\n", "no column for the object"),
        (read_pairs, "Z:0,Z:1,Z:2\n", "Columns 1, 2, 3"),
        (load_annotations, "cat\tdog\ndog\tcat\n", "could each be the concept"),
        (load_annotations, "a\tY:1\n", "No row of f names a concept"),
    ],
)
def test_ambiguous_file_error_names_the_cause(read_text, reader, text, message):
    with pytest.raises(InputError, match=message):
        read_text(reader, text)
