"""What a background ontology and embeddings add on four OAEI tracks.

    python benchmarks/outside_knowledge.py DATA_DIRECTORY

The directory holds what alignments.py reads from oaei/, and wordnet/wordnet-nouns.obo.gz.
"""

import argparse
import warnings
from pathlib import Path

from alignments import TRACKS, count_outcomes, evaluate_tracks, load_tasks

import ontosim


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    warnings.simplefilter("ignore", ontosim.OntosimWarning)
    wordnet = ontosim.load(data / "wordnet/wordnet-nouns.obo.gz")
    settings = {"Nothing": {}, "WordNet": {"background": wordnet}, "Embeddings": {"embeddings": True}}
    anatomy, fma_nci = (next(t for t in load_tasks(data) if t.track == track) for track in ("anatomy", "largebio"))
    for disabled in ("", "synonyms"):
        print(f"\nF1 (recall), with {disabled or 'nothing'} hidden\n")
        print(f"| Added | {' | '.join(TRACKS.values())} |\n|---{'|---' * len(TRACKS)}|")
        for name, options in settings.items():
            cells = (f"{f1:.3f} ({recall:.3f})" for _, recall, f1 in evaluate_tracks(data, without=disabled, **options))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
        # FMA is one side of FMA-NCI, so it is a third ontology for Anatomy alone.
        alignment = anatomy.match(without=disabled, background=fma_nci.source)
        correct, wrong, missed = count_outcomes(alignment, anatomy.reference)
        print(
            f"| FMA | {2 * correct / (2 * correct + wrong + missed):.3f} ({correct / (correct + missed):.3f}) | | | |"
        )


if __name__ == "__main__":
    main()
