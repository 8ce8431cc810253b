import pytest

import ontosim

# The id, name and parent of each term, with HPO's ids for inheritance and onset.
TERMS = """
0000001,All,; 0000118,Phenotypic abnormality,0000001; 1,eye,0000118; 2,lens,1; 3,retina,1; 4,heart,0000118; 5,valve,4;
6,rhythm,4; 7,mouth,0000118; 8,palate,7; 9,teeth,7; 0000005,Mode of inheritance,0000001;
0000006,Autosomal dominant inheritance,0000005; 0000007,Autosomal recessive inheritance,0000005;
0001417,X-linked inheritance,0000005; 0001419,X-linked recessive inheritance,0001417; 0003745,Sporadic,0000005;
0003674,Onset,0000001; 0003577,Congenital onset,0003674; 0003581,Adult onset,0003674
"""


@pytest.fixture
def hp(tmp_path):
    terms = (term.strip().split(",") for term in TERMS.split(";"))
    stanzas = (
        f"[Term]\nid: HP:{n}\nname: {name}\n" + f"is_a: HP:{parent}\n" * bool(parent) for n, name, parent in terms
    )
    (tmp_path / "hp.obo").write_text("\n".join(["format-version: 1.2\n", *stanzas]))
    return ontosim.load(tmp_path / "hp.obo")


@pytest.fixture
def load_hpoa(tmp_path, hp):
    """Load a mapping from diseases to their concepts, each with an optional "=frequency"."""

    def load(profiles):
        lines = ["database_id\tdisease_name\tqualifier\thpo_id\tfrequency\taspect"]
        for disease, items in profiles.items():
            for name, _, frequency in (item.partition("=") for item in items.split(", ")):
                aspect = "I" if "inheritance" in name else "C" if "onset" in name else "P"
                lines.append(f"{disease}\t{disease}\t\t{hp[name].id}\t{frequency}\t{aspect}")
        (tmp_path / "diseases.hpoa").write_text("\n".join(lines))
        return ontosim.load_annotations(tmp_path / "diseases.hpoa", hp)

    return load
