"""From an ontology and a list of texts to each text's best concept, with nothing cached."""

import json
import re

from harness import INPUT_DIRECTORY, VENV, Workload, make_script_command
from inputs import HPO, get_input_name

MENTIONS = ("grounding/gsc-plus.tsv", "grounding/ncbi-disease.tsv")
TEXTS, NAMES = "texts.txt", "hpo-names.json"
TEXT_COUNT = 1000

# text2term reads OWL only. It gets the names already extracted, which favors it.
TEXT2TERM_SCRIPT = f"""
import json
from types import SimpleNamespace
from text2term.tfidf_mapper import TFIDFMapper

terms = {{
    concept_id: SimpleNamespace(
        iri="http://purl.obolibrary.org/obo/" + concept_id.replace(":", "_"),
        label=label, labels=[label], synonyms=synonyms,
    )
    for concept_id, label, synonyms in json.load(open({NAMES!r}))
}}
texts = open({TEXTS!r}).read().splitlines()
print(TFIDFMapper(terms).map(texts, list(range(len(texts))), max_mappings=1).to_csv())
"""


def write_inputs() -> None:
    lines = (
        line for path in MENTIONS for line in (INPUT_DIRECTORY / get_input_name(path)).read_text().splitlines()[1:]
    )
    texts = list(dict.fromkeys(line.split("\t")[1] for line in lines))[:TEXT_COUNT]
    (INPUT_DIRECTORY / TEXTS).write_text("\n".join(texts))
    stanzas = (INPUT_DIRECTORY / get_input_name(HPO)).read_text().split("[Term]\n")[1:]
    terms = [
        (*re.findall(r"(?m)^(?:id|name): (.*)", stanza)[:2], re.findall(r'(?m)^synonym: "(.*?)"', stanza))
        for stanza in stanzas
        if "is_obsolete: true" not in stanza
    ]
    (INPUT_DIRECTORY / NAMES).write_text(json.dumps(terms))


WORKLOADS = [
    Workload(
        name="hpo-ground",
        title="Ground 1,000 texts in HPO, whole process, no cache",
        peer_name="text2term's TF-IDF mapper",
        ours=[VENV / "bin" / "ontosim", "ground", get_input_name(HPO), "--texts", TEXTS, "--no-cache"],
        peer=make_script_command(TEXT2TERM_SCRIPT),
        target=3,
        files=[HPO, *MENTIONS],
        prepare=write_inputs,
    )
]
