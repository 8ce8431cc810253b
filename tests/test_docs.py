"""The manual builds, its tables match the code, and its examples run."""

import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import click
import pytest
from transcripts import replay_transcript, split_transcript

import ontosim
from ontosim.cli.app import COMMANDS, group, run
from ontosim.measures.measure import format_parameter
from ontosim.measures.registry import MEASURES
from ontosim.measures.set_registry import SET_MEASURES

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
RUNNABLE_LANGUAGES = ("sh", "console", "python")

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")

# The public files that examples use, with their paths in the shared data.
PUBLIC_FILES = {
    "hp.obo": "hpo/hp.obo.gz",
    "hp-next.obo": "hpo/hp.obo.gz",
    "phenotype.hpoa": "hpo/phenotype.hpoa.gz",
    "genes_to_phenotype.txt": "hpo/genes_to_phenotype.txt.gz",
    "go.obo": "go/go-2019-01.obo.gz",
    "goa_human.gaf": "go/goa_human-2019-01.gaf.gz",
    "wordnet.obo": "wordnet/wordnet-nouns.obo.gz",
    "pizza.owl": "owl/pizza.owl",
    "mouse.owl": "oaei/anatomy/mouse.owl",
    "human.owl": "oaei/anatomy/human.owl",
}

# Test data for the user-supplied files that those examples read.
USER_FILES = {
    "terms.txt": "Seizure\nHP:0001252\nAtaxia\n",
    "pairs.tsv": "Seizure\tFocal-onset seizure\nAtaxia\tGait ataxia\nTremor\tAtaxia\n",
    "diseases.txt": "OMIM:154700\nOMIM:130050\n",
    "genes.txt": "TP53\nMDM2\nBRCA1\n",
    "patients.tsv": "patient\tconcept\nA\tSeizure\nA\tAtaxia\nB\tTremor\n",
    "enriched.tsv": "ID\tp.adjust\nGO:0006915\t1e-9\nGO:0008219\t1e-5\nGO:0007049\t0.001\nGO:0051301\t0.01\n",
    "severity.tsv": "Seizure\t3\nAtaxia\t2\nTremor\t1\nComa\t5\nMyopia\t0.5\nStroke\t4\n",
}


class Example(NamedTuple):
    page: Path
    language: str
    text: str
    kind: str  # shipped, public or unrun

    @property
    def command_lines(self):
        is_transcript = self.language == "console"
        lines = [line for line, _ in split_transcript(self.text)] if is_transcript else self.text.splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def extract_examples(page):
    blocks = re.findall(r"(?ms)^(<!-- not run: [^\n]+ -->\n)?```(\w*)\n(.*?)^```", page.read_text())
    for skip_marker, language, text in blocks:
        assert language in (*RUNNABLE_LANGUAGES, "text", "json", "csv", "r"), f"{page.name} has a ```{language} block"
        if language in RUNNABLE_LANGUAGES:
            is_public = any(name in text for name in PUBLIC_FILES)
            yield Example(page, language, text, "unrun" if skip_marker else "public" if is_public else "shipped")


def parametrize_by_page(kind):
    """Parametrize a test with each page's examples of one `kind`, in order, since they share state."""
    pages = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.glob("*.md"))]
    examples_by_page = {
        page.name: [example for example in extract_examples(page) if example.kind == kind] for page in pages
    }
    return pytest.mark.parametrize(
        "examples", [pytest.param(examples_by_page[n], id=n) for n in examples_by_page if examples_by_page[n]]
    )


def run_examples(examples, update):
    namespace = {}
    for example in examples:
        if example.language == "python":
            exec(example.text, namespace)
            continue
        if example.language == "console":
            actual = replay_transcript(example.text)
            if update:
                block = "```console\n{}```".format
                example.page.write_text(example.page.read_text().replace(block(example.text), block(actual)))
            assert update or actual == example.text, "If the new output is right, run pytest with --update-docs."
            continue
        for program, *arguments in example.command_lines:
            assert program == "ontosim", f"Mark the block with {program} as <!-- not run: REASON -->."
            assert run(arguments) == 0, shlex.join(arguments)


@parametrize_by_page("shipped")
def test_examples_run_on_bundled_data(examples, tmp_path, monkeypatch, pytestconfig):
    monkeypatch.chdir(tmp_path)
    run_examples(examples, pytestconfig.getoption("--update-docs"))


@parametrize_by_page("public")
def test_examples_run_on_public_files(examples, shared_data, tmp_path, monkeypatch, pytestconfig):
    monkeypatch.chdir(tmp_path)
    for name, relative_path in PUBLIC_FILES.items():
        Path(name).symlink_to(shared_data.resolve() / relative_path)
    for name, text in USER_FILES.items():
        Path(name).write_text(text)
    run_examples(examples, pytestconfig.getoption("--update-docs"))


@parametrize_by_page("unrun")
def test_examples_that_cannot_run_are_well_formed(examples):
    for example in examples:
        if example.language == "python":
            compile(example.text, "the example", "exec")
            continue
        for program, *arguments in example.command_lines:
            command = group
            while program == "ontosim" and isinstance(command, click.Group):
                command = command.get_command(click.Context(command), arguments.pop(0))
            if program == "ontosim":
                command.make_context(command.name, arguments)  # It raises on an unknown option.


def test_the_measure_table_matches_the_registry():
    rows = ["| Name | Formula | Parameters | Source |", "|---|---|---|---|"]
    for spec in MEASURES.values():
        parameters = ", ".join(f"`{name}={format_parameter(value)}`" for name, value in spec.parameters.items())
        formula = spec.formula.replace("|", "\\|")
        rows.append(f"| `{spec.name}` | {formula} | {parameters} | {spec.citation} |")
    table = "\n".join(rows)
    assert table in (DOCS / "measures.md").read_text(), f"The table should read:\n{table}"


def test_every_command_set_measure_and_example_is_listed():
    commands = [*COMMANDS, *(f"evaluate {name}" for name in group.get_command(None, "evaluate").commands)]
    commands.remove("evaluate measures")  # The default subcommand of `evaluate`.
    shipped = (ROOT / "src" / "ontosim" / "examples").iterdir()
    for page, entries in {
        "commands.md": [f"`{name}`" for name in commands],
        "measures.md": [f"`{name}`" for name in SET_MEASURES],
        "index.md": [f"`example:{path.stem}`" for path in shipped],
    }.items():
        assert [entry for entry in entries if entry not in (DOCS / page).read_text()] == []


def test_the_readme_links_to_files_that_exist():
    links = re.findall(r"\]\(([^)#:]+)[)#]", (ROOT / "README.md").read_text())
    assert links
    assert [link for link in links if not (ROOT / link).exists()] == []


def test_the_manual_builds_with_every_public_name_and_needs_no_network(tmp_path):
    pytest.importorskip("mkdocs")
    from ontosim import plots

    build = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    process = subprocess.run(build, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    api, options = ((tmp_path / name).read_text() for name in ("api.html", "options.html"))
    for module in (ontosim, plots):
        for name in module.__all__:
            assert inspect.getdoc(getattr(module, name)), name
            assert re.search(rf'id="{module.__name__}(\.{name})+"', api), name
    assert [name for name in COMMANDS if f'id="ontosim-{name}"' not in options] == []
    for page in tmp_path.glob("*.html"):
        assert not re.search(r'<(script|link|img)[^>]*(src|href)="(https?:)?//', page.read_text()), page.name
