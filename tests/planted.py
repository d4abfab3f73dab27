"""A graph with patterns that every model can find in its own way.

People live in a town, are citizens of its country and speak that country's language. Marriage is mutual.
Each country has its surname, descriptions name the town, and the first country is by far the largest.
"""

import random

from engine.graph.readers.importing import read_graph

COUNTRIES = ["arvon", "belmar", "corsa", "dunia", "elbor", "farsk"]
TOWNS = [f"{start}{end}" for start in ("ash", "oak", "elm", "fir") for end in ("by", "ton", "ford", "wick", "ham")]
SURNAMES = dict(zip(COUNTRIES, ["smith", "garcia", "novak", "tanaka", "okafor", "moreau"], strict=True))
WORDS = [*SURNAMES.values(), *COUNTRIES, *TOWNS, "person", "from", "town", "country", "language"]
CHINESE_CHARACTERS = "来自的人甲乙丙丁戊己庚辛壬癸子丑寅卯辰巳午未申酉"
PEOPLE = 300


def country_of(town):
    return COUNTRIES[max(0, TOWNS.index(town) - 8) // 2]


def tables():
    """The facts, and each entity's id, name, description and type."""
    rng = random.Random(0)
    facts = [(town, "lies_in", country_of(town)) for town in TOWNS]
    entities = [(town, town.title(), "town", "Town") for town in TOWNS]
    for country in COUNTRIES:
        entities.append((country, country.title(), "country", "Country"))
        entities.append((f"{country}-language", f"{country.title()}ish", f"{country} language", "Language"))
    for number in range(PEOPLE):
        person, town = f"{number:03}", rng.choice(TOWNS)
        entities.append((person, f"{SURNAMES[country_of(town)].title()} {number}", f"from {town}", "Person"))
        facts += [(person, "lives_in", town), (person, "citizen_of", country_of(town))]
        facts += [(person, "speaks", f"{country_of(town)}-language"), (person, "married_to", f"{number ^ 1:03}")]
    return facts, entities


def write_rows(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def graph(folder, facts=None, entities=None):
    default_facts, default_entities = tables()
    write_rows(folder / "facts.tsv", facts or default_facts)
    header = ("id", "name", "description", "type")
    write_rows(folder / "entities.tsv", [header, *(default_entities if entities is None else entities)])
    return read_graph([folder])[0]


def graph_of(folder, facts):
    """A graph of bare facts, each given as a tuple or as "head relation tail"."""
    return graph(folder, [fact.split() if isinstance(fact, str) else fact for fact in facts], entities=[])


def two_graphs(folder, names=True):
    """Two partial views of one random graph, and their true pairs as ids. The right calls all its ids otherwise.

    The right graph stores one relation backwards. With `names`, it misspells them.
    """
    rng = random.Random(0)
    facts = {(rng.randrange(300), rng.randrange(4), rng.randrange(300)) for _ in range(1800)}
    words = ["".join(rng.choices("bdklmnprstaeiou", k=9)) for _ in range(300)]
    ids = [{n: f"L{n}" for n in range(290)}, {n: f"R{n * 7 % 307}" for n in range(10, 300)}]
    graphs = []
    for side, own in enumerate(ids):
        kept = [
            (own[h], f"r{side}{r}", own[t]) for h, r, t in sorted(facts) if {h, t} <= own.keys() and rng.random() < 0.9
        ]
        (part := folder / str(side)).mkdir()
        entities = [(id_, words[n][side:], "", "") for n, id_ in own.items()] if names else []
        graphs.append(graph(part, [fact[::-1] if fact[1] == "r13" else fact for fact in kept], entities))
    return *graphs, [(ids[0][n], ids[1][n]) for n in range(10, 290)]
