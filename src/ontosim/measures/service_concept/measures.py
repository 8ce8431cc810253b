"""Wang, Ding and Zhao's (2006) measures for the concepts that describe services."""

from ontosim.measures.registry import MeasureImplementation, MeasureInputs, registered

_CITATION = "after Wang, Ding and Zhao 2006"


@registered("the strength of the best route, folded by t-norms", _CITATION, is_quick=False)
def fuzzy_network(
    context: MeasureInputs,
    *,
    mode: str = "tables",
    strength: float = 0.9,
    related: float = 0.9,
    exclude: tuple[str, ...] = (),
) -> MeasureImplementation:
    from ontosim.measures.service_concept.network import build_network_measure

    return build_network_measure(context, mode, strength, related, exclude)


@registered(
    "|F and G| / (|F and G| + gamma |F - G| + delta |G - F|), for features F and G",
    _CITATION,
    symmetric=False,
    is_quick=False,
)
def shared_information(
    context: MeasureInputs, *, gamma: float = 0.5, delta: float = 0.5, exclude: tuple[str, ...] = ()
) -> MeasureImplementation:
    from ontosim.measures.service_concept.features import build_feature_measure

    return build_feature_measure(context, gamma, delta, exclude)


@registered("the mean of each term's best likeness in the other name", _CITATION, is_quick=False)
def compound_names(
    context: MeasureInputs, *, pool: str = "mean", confidence: float = 0.5, frequent: float = 1.0, keep: str = "kernel"
) -> MeasureImplementation:
    from ontosim.measures.service_concept.names import NameSimilarity

    return NameSimilarity(context, confidence, frequent, keep).build_measure(pool)


@registered("the weighted mean of fuzzy_network, shared_information and compound_names", _CITATION, is_quick=False)
def service_concept(
    context: MeasureInputs,
    *,
    network: float = 1.0,
    information: float = 1.0,
    names: float = 1.0,
    mode: str = "tables",
    pool: str = "mean",
    exclude: tuple[str, ...] = (),
) -> MeasureImplementation:
    from ontosim.measures.service_concept.blend import Component, blend_components
    from ontosim.measures.service_concept.features import build_feature_measure
    from ontosim.measures.service_concept.names import NameSimilarity
    from ontosim.measures.service_concept.network import build_network_measure

    name_similarity = NameSimilarity(context)
    parts = {
        "network": Component(network, build_network_measure(context, mode, exclude=exclude)),
        "information": Component(information, build_feature_measure(context, exclude=exclude)),
        "names": Component(names, name_similarity.build_measure(pool), name_similarity.has_terms),
    }
    return blend_components(context, {name: part for name, part in parts.items() if part.weight})
