"""A seeded OBO ontology of any size, shaped like the large biomedical ones.

One process makes every size, so a smaller ontology is the top of a larger one. Depth grows with the logarithm
of the size, most concepts are leaves, a few have very many children, and words follow Zipf's law.
"""

import random
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

BRANCHES = 15
VOCABULARY = 400_000
SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
RELATIONS = ("part_of", "has_part", "located_in", "regulates", "causes", "derives_from")

# The chance that a concept has each of these.
BESIDE_EARLIER = 0.35  # a place beside an earlier concept, not under it, which makes large families larger
NEAR_PARENT = 0.25
FAR_PARENT = 0.03
DEFINITION = 0.8
RESTRICTION = 0.3
XREF = 0.5


def format_concept_id(number: int) -> str:
    # Scrambled, because real ids are not in the order of the taxonomy. The two constants are coprime.
    return f"SYN:{number * 7_368_787 % 10**8:08}"


def generate_word(rank: int) -> str:
    """Common words are short."""
    rest, syllables = (rank + 1) * 37, []
    while rest or len(syllables) < 2:
        rest, digit = divmod(rest, len(SYLLABLES))
        syllables.append(SYLLABLES[digit])
    return "".join(syllables)


def generate_zipf_words(rng: random.Random) -> Iterator[str]:
    words = [generate_word(rank) for rank in range(VOCABULARY)]
    weights = list(accumulate((rank + 2.7) ** -1.1 for rank in range(VOCABULARY)))
    while True:
        yield from rng.choices(words, cum_weights=weights, k=10_000)


def generate_stanzas(size: int, rng: random.Random) -> Iterator[str]:
    stream = generate_zipf_words(rng)

    def draw_words(minimum: int, maximum: int) -> list[str]:
        return [next(stream) for _ in range(rng.randint(minimum, maximum))]

    parent, children, labels = [0], [[]], [["entity"]]
    yield f"[Term]\nid: {format_concept_id(0)}\nname: entity\n"
    for number in range(1, size):
        first = 0 if number <= BRANCHES else rng.randrange(1, number)
        if rng.random() < BESIDE_EARLIER and parent[first]:
            first = parent[first]
        parents = {first}
        if first and rng.random() < NEAR_PARENT:
            uncle = rng.choice(children[parent[first]])
            parents.add(rng.choice([uncle, *children[uncle][:3]]))
        if first and rng.random() < FAR_PARENT:
            parents.add(rng.randrange(1, number))
        label = [*draw_words(1, 3), *labels[first][-rng.randint(1, 3) :]] if first else draw_words(1, 2)
        if rng.random() < 0.5:
            rng.shuffle(label)

        lines = ["[Term]", f"id: {format_concept_id(number)}", f"name: {' '.join(label)}"]
        if rng.random() < DEFINITION:
            lines.append(f'def: "A {" ".join([*labels[first], *draw_words(6, 20)])}." [PMID:{number}]')
        for _ in range(rng.choice((0, 0, 0, 1, 1, 2, 4))):
            synonym = " ".join([*draw_words(1, 2), *rng.sample(label, len(label) - 1)])
            lines.append(f'synonym: "{synonym}" {rng.choice(("EXACT", "EXACT", "RELATED"))} []')
        if rng.random() < XREF:
            lines.append(f"xref: UMLS:C{number:07}")
        lines += [f"is_a: {format_concept_id(above)}" for above in sorted(parents)]
        while rng.random() < RESTRICTION:
            # Early concepts are general, and are the fillers of many restrictions.
            filler = int(number * rng.random() ** 3)
            lines.append(f"relationship: {rng.choice(RELATIONS)} {format_concept_id(filler)}")
        yield "\n".join(lines) + "\n"
        parent.append(first)
        children[first].append(number)
        children.append([])
        labels.append(label)


def write_ontology(path: Path, size: int, seed: int = 0) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(f"format-version: 1.2\ndata-version: {size}\nontology: syn\n")
        file.writelines(f"\n{stanza}" for stanza in generate_stanzas(size, random.Random(seed)))
        file.writelines(f"\n[Typedef]\nid: {name}\nname: {name}\n" for name in RELATIONS)
