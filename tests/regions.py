"""A map on which near misses are tempting: regions on a grid, each with towns, one of which is its seat."""

import itertools
import random

from tests import planted

SIDE, TOWNS, HIDDEN_SHARE = 10, 5, 0.05
CELLS = list(itertools.product(range(SIDE), repeat=2))


def region(cell):
    return "R{}{}".format(*cell)


def towns(cell):
    return [f"{region(cell)}t{number}" for number in range(TOWNS)]


def apart(distance):
    """The ordered pairs of cells that lie so many steps apart, diagonal steps included."""
    return [(a, b) for a in CELLS for b in CELLS if max(abs(a[0] - b[0]), abs(a[1] - b[1])) == distance]


def true_facts():
    """A third of the regions that could touch do not, so that a shared neighbour proves no border."""
    rng = random.Random(0)
    touching = [(a, b) for a, b in apart(1) if a < b and rng.random() < 2 / 3]
    facts = [(region(a), "borders", region(b)) for pair in touching for a, b in (pair, pair[::-1])]
    for cell in CELLS:
        facts += [
            (region(cell), "seat", towns(cell)[0]),
            (region(cell), "part_of", f"Land{cell[0] // 5}{cell[1] // 5}"),
        ]
        for town in towns(cell):
            facts += [(town, "lies_in", region(cell)), (town, "served_by", f"Court{region(cell)}")]
    return facts


def hidden_facts():
    return random.Random(1).sample(facts := true_facts(), round(HIDDEN_SHARE * len(facts)))


def near_misses():
    true = set(true_facts())
    borders = [(region(a), "borders", region(b)) for a, b in apart(1) + apart(2)[::9]]
    seats = [(region(cell), "seat", town) for cell in CELLS for town in towns(cell)[1:3]]
    misplaced = [(towns(a)[1], "lies_in", region(b)) for a, b in apart(1)[::3]]
    return [[triple for triple in triples if triple not in true] for triples in (borders, seats, misplaced)]


def graph(folder, typed=True):
    hidden, names = set(hidden_facts()), sorted({name for fact in true_facts() for name in fact[::2]})
    types = {"L": "Land", "C": "Court"}
    entities = [(name, "", "", types.get(name[0], "Town" if "t" in name else "Region")) for name in names]
    return planted.graph(folder, [fact for fact in true_facts() if fact not in hidden], entities if typed else [])
