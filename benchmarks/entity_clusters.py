"""The agreement of `cluster --entities` with the diagnoses of published patients.

    python benchmarks/entity_clusters.py DATA_DIRECTORY

DATA_DIRECTORY contains hpo/hp.obo.gz, hpo/cases.tsv and hpo/cases-diagnoses.tsv.
"""

import argparse
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import ontosim
from ontosim.evaluation.clusters import ari

COHORT_COUNT = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    directory = parser.parse_args().data / "hpo"
    warnings.simplefilter("ignore", ontosim.OntosimWarning)
    hp = ontosim.load(directory / "hp.obo.gz")
    cases = ontosim.load_annotations(directory / "cases.tsv", hp)
    diagnoses = dict(line.split() for line in (directory / "cases-diagnoses.tsv").read_text().splitlines()[1:])
    # The default measure was chosen on the other half.
    held_out = sorted(name for name, count in Counter(map(diagnoses.get, cases)).items() if count >= 3)[1::2]
    print("| Set measure | Diagnoses | ARI, k given | ARI, k estimated | Mean estimated k |\n" + "|---" * 5 + "|")
    for name in ("simgic", "best_match_weighted"):
        measure, rng = ontosim.set_measure(name, ontosim.measure("lin", hp)), np.random.default_rng(1)
        for size in (3, 6, 15):
            rows = []
            for _ in range(COHORT_COUNT):
                selected = set(rng.choice(held_out, size, replace=False))
                cohort = cases.select(case for case in cases if diagnoses[case] in selected)
                results = [ontosim.cluster(hp, k=k, entities=cohort, measure=measure) for k in (size, None)]
                expected = np.array([diagnoses[case] for case in cohort])
                rows.append([*(ari(result.assignment, expected) for result in results), len(results[1].members)])
            fixed_k_ari, estimated_k_ari, k = np.mean(rows, axis=0)
            print(f"| {name} | {size} | {fixed_k_ari:.3f} | {estimated_k_ari:.3f} | {k:.1f} |")


if __name__ == "__main__":
    main()
