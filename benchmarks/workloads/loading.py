"""Workloads that measure the time from process start to the first score."""

from pathlib import Path

from harness import TIMED_SEED, VENV, Command, Job, Workload, make_job_command, make_script_command
from inputs import GO, HPO, get_input_name

GO_RDF_XML = "go/go-2026-06.converted.owl.gz"
FIRST_PAIR = {HPO: ("HP:0001250", "HP:0001252"), GO: ("GO:0006915", "GO:0008283")}


def make_cli_command(file: str) -> Command:
    return [VENV / "bin" / "ontosim", "compare", get_input_name(file), *FIRST_PAIR[file], "-m", "lin"]


def make_python_command(file: str) -> Command:
    return make_script_command(
        f"import ontosim; ontology = ontosim.load({get_input_name(file)!r}); "
        f"print(ontosim.measure('lin', ontology).score(*{FIRST_PAIR[file]}))"
    )


def make_go3_command(file: str) -> Command:
    # go3 has no intrinsic IC. An empty counter skips reading annotations, which favors go3.
    return make_script_command(
        f"import go3; go3.load_go_terms({get_input_name(file)!r}); "
        f"print(go3.semantic_similarity(*{FIRST_PAIR[file]}, 'lin', go3.build_term_counter([])))"
    )


def make_ontosim_rdf_xml_job() -> Job:
    import ontosim

    return Job(
        lambda: ontosim.load(get_input_name(GO_RDF_XML), cache=False), answers=lambda go: [len(go)], seeds=[TIMED_SEED]
    )


def make_owlready2_rdf_xml_job() -> Job:
    import owlready2

    path = Path(get_input_name(GO_RDF_XML)).resolve()
    # owlready2 would fetch the ontologies, and run the Python modules, that a file names.
    if any(word in path.read_bytes() for word in (b"owl:imports", b"owl#imports", b"python_module")):
        raise SystemExit(f"{path.name} has imports, which owlready2 would follow")
    return Job(
        lambda: owlready2.get_ontology(f"file://{path}").load(only_local=True),
        answers=lambda go: [sum(not any(owlready2.deprecated[concept]) for concept in go.classes())],
        seeds=[TIMED_SEED],
    )


WORKLOADS = [
    *(
        Workload(
            name=f"{name}-{cache}-{route}",
            title=f"Process start to first Lin score, {name.upper()}, {cache} cache, {route}",
            peer_name="go3",
            ours=make_command(file),
            peer=make_go3_command(file),
            target=target,
            files=[file],
            empty_cache=cache == "empty",
        )
        for name, file, targets in (("hpo", HPO, (1.2, 2.1)), ("go", GO, (2, 4.2)))
        for cache, target in zip(("empty", "warm"), targets, strict=True)
        for route, make_command in (("command", make_cli_command), ("python", make_python_command))
    ),
    Workload(
        name="hpo-similar",
        title="A second `ontosim similar` on HPO with the default measure",
        peer_name="go3, first Lin score",
        ours=[VENV / "bin" / "ontosim", "similar", get_input_name(HPO), "Seizure"],
        peer=make_go3_command(HPO),
        target=1,
        files=[HPO],
    ),
    Workload(
        name="go-rdf-xml",
        title="Load GO from RDF/XML, no cache",
        peer_name="owlready2",
        ours=make_job_command(make_ontosim_rdf_xml_job),
        peer=make_job_command(make_owlready2_rdf_xml_job),
        target=2.5,
        files=[GO_RDF_XML],
        peer_is_oracle=True,  # for the number of live classes
    ),
]
