"""Ask without examples, on questions in everyday words: the shares that are answered rightly, refused and wrong.

`questions/GRAPH.tsv` has model-labelled wordings, each with its true path: relation ids, with `^` for backwards and `~`
for both ways. A path that starts with `!` only chooses the entity, and the question must be refused. Each wording is
asked about three entities. The questions on the graphs in `LATE` were written last, and Ask was not tuned to them.
"""

import random
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import polars as pl

from engine import demo
from engine.answering.answers import ask
from engine.answering.interpreter import Interpreter
from engine.answering.lessons import SCHEMA
from engine.graph.readers.importing import read_graph
from engine.graph.readers.questions import QuestionRows
from tests import planted

FOLDER = Path(__file__).parent / "questions"
LATE = ("helpdesk", "gallery", "saga")
ENTITIES_EACH, OUTCOMES = 3, ("right", "refused", "wrong")

# For each generated graph: the size of each type, and each relation's head, tail, share of heads and most tails.
COMPANY = (
    {"Person": 200, "Company": 30, "City": 15, "Country": 4, "Product": 50, "Skill": 12, "Industry": 5},
    {
        "works_for": ("Person", "Company", 0.9, 1), "reports_to": ("Person", "Person", 0.8, 1),
        "lives_in": ("Person", "City", 0.9, 1), "married_to": ("Person", "Person", 0.2, 1),
        "has_skill": ("Person", "Skill", 0.8, 3), "headquartered_in": ("Company", "City", 1, 1),
        "founded_by": ("Company", "Person", 0.9, 2), "makes": ("Company", "Product", 0.9, 3),
        "subsidiary_of": ("Company", "Company", 0.4, 1), "supplies": ("Company", "Company", 0.7, 3),
        "industry": ("Company", "Industry", 1, 1), "in_country": ("City", "Country", 1, 1),
    },
)  # fmt: skip
CAMPUS = (
    {"Student": 150, "Professor": 30, "Course": 40, "Department": 6, "Paper": 80, "Journal": 8, "City": 12,
     "University": 8, "Building": 4},
    {
        "teaches": ("Professor", "Course", 0.9, 2), "enrolledIn": ("Student", "Course", 1, 4),
        "hasAdvisor": ("Student", "Professor", 0.7, 1), "memberOf": ("Professor", "Department", 1, 1),
        "hasPrerequisite": ("Course", "Course", 0.6, 2), "author": ("Paper", "Professor", 1, 3),
        "cites": ("Paper", "Paper", 0.8, 4), "publishedIn": ("Paper", "Journal", 1, 1),
        "birthPlace": ("Professor", "City", 0.9, 1), "studiedAt": ("Professor", "University", 0.9, 1),
        "housedIn": ("Department", "Building", 1, 1), "collaboratesWith": ("Professor", "Professor", 0.6, 2),
    },
)  # fmt: skip
LOGISTICS = (
    {"Order": 200, "Customer": 40, "Product": 60, "Carrier": 5, "City": 15, "Employee": 12, "Warehouse": 8,
     "Supplier": 10, "Category": 6},
    {
        "PLACED_BY": ("Order", "Customer", 1, 1), "CONTAINS": ("Order", "Product", 1, 3),
        "SHIPPED_BY": ("Order", "Carrier", 0.9, 1), "SHIPPED_TO": ("Order", "City", 0.9, 1),
        "APPROVED_BY": ("Order", "Employee", 0.7, 1), "STOCKED_AT": ("Product", "Warehouse", 0.9, 2),
        "SUPPLIED_BY": ("Product", "Supplier", 1, 1), "IN_CATEGORY": ("Product", "Category", 1, 1),
        "MANAGED_BY": ("Warehouse", "Employee", 1, 1), "REPLACES": ("Product", "Product", 0.3, 1),
    },
)  # fmt: skip
WILDLIFE = (
    {"animal": 120, "plant": 30, "habitat": 8, "family": 15, "region": 10, "threat": 6, "person": 20},
    {
        "eats": ("animal", "animal", 0.7, 3), "habitat": ("animal", "habitat", 0.9, 2),
        "family": ("animal", "family", 1, 1), "native_to": ("animal", "region", 0.9, 2),
        "pollinates": ("animal", "plant", 0.3, 3), "threatened_by": ("animal", "threat", 0.6, 2),
        "discovered_by": ("animal", "person", 0.6, 1), "migrates_to": ("animal", "region", 0.3, 1),
    },
)  # fmt: skip
HOSPITAL = (
    {"Patient": 200, "Doctor": 25, "Condition": 20, "Medication": 30, "Ward": 12, "Specialty": 6, "Insurer": 4,
     "Hospital": 3},
    {
        "treatedBy": ("Patient", "Doctor", 1, 1), "hasDiagnosis": ("Patient", "Condition", 0.9, 2),
        "takesMedication": ("Patient", "Medication", 0.8, 3), "admittedTo": ("Patient", "Ward", 0.7, 1),
        "specialty": ("Doctor", "Specialty", 1, 1), "insuredBy": ("Patient", "Insurer", 0.9, 1),
        "referredBy": ("Patient", "Doctor", 0.4, 1), "partOf": ("Ward", "Hospital", 1, 1),
        "interactsWith": ("Medication", "Medication", 0.5, 2),
    },
)  # fmt: skip
KITCHEN = (
    {"dish": 100, "ingredient": 60, "cuisine": 8, "chef": 20, "restaurant": 15, "wine": 10, "city": 5, "allergen": 5},
    {
        "has ingredient": ("dish", "ingredient", 1, 5), "cuisine": ("dish", "cuisine", 1, 1),
        "created by": ("dish", "chef", 0.6, 1), "served at": ("dish", "restaurant", 0.8, 2),
        "pairs with": ("dish", "wine", 0.5, 2), "substitute for": ("ingredient", "ingredient", 0.4, 1),
        "cooks at": ("chef", "restaurant", 1, 1), "located in": ("restaurant", "city", 1, 1),
        "contains allergen": ("ingredient", "allergen", 0.3, 2),
    },
)  # fmt: skip
AVIATION = (
    {"Flight": 200, "Airline": 15, "Airport": 20, "Pilot": 40, "Aircraft": 10, "Company": 3, "City": 15, "Alliance": 3},
    {
        "operated_by": ("Flight", "Airline", 1, 1), "departs_from": ("Flight", "Airport", 1, 1),
        "arrives_at": ("Flight", "Airport", 1, 1), "piloted_by": ("Flight", "Pilot", 0.9, 2),
        "aircraft": ("Flight", "Aircraft", 0.9, 1), "manufacturer": ("Aircraft", "Company", 1, 1),
        "serves": ("Airport", "City", 1, 1), "hub": ("Airline", "Airport", 1, 2),
        "member_of": ("Airline", "Alliance", 0.8, 1),
    },
)  # fmt: skip
PARLIAMENT = (
    {"Politician": 120, "Party": 5, "Constituency": 100, "Committee": 10, "Bill": 60, "Topic": 8},
    {
        "party": ("Politician", "Party", 1, 1), "represents": ("Politician", "Constituency", 0.9, 1),
        "sits_on": ("Politician", "Committee", 0.7, 2), "chairs": ("Politician", "Committee", 0.1, 1),
        "sponsored": ("Politician", "Bill", 0.5, 2), "voted_for": ("Politician", "Bill", 1, 6),
        "voted_against": ("Politician", "Bill", 0.9, 4), "amends": ("Bill", "Bill", 0.4, 1),
        "topic": ("Bill", "Topic", 1, 2), "succeeded": ("Politician", "Politician", 0.3, 1),
    },
)  # fmt: skip
HELPDESK = (
    {"Ticket": 200, "Person": 40, "Status": 4, "Priority": 3, "System": 20, "Team": 6, "Data centre": 3},
    {
        "reportedBy": ("Ticket", "Person", 1, 1), "assignedTo": ("Ticket", "Person", 0.8, 1),
        "status": ("Ticket", "Status", 1, 1), "priority": ("Ticket", "Priority", 1, 1),
        "affects": ("Ticket", "System", 0.9, 2), "blocks": ("Ticket", "Ticket", 0.3, 2),
        "duplicateOf": ("Ticket", "Ticket", 0.1, 1), "owner": ("System", "Team", 1, 1),
        "team": ("Person", "Team", 1, 1), "hostedIn": ("System", "Data centre", 1, 1),
    },
)  # fmt: skip
GALLERY = (
    {"painting": 150, "painter": 30, "museum": 10, "motif": 15, "movement": 5, "city": 8, "patron": 12},
    {
        "painted_by": ("painting", "painter", 1, 1), "exhibited_at": ("painting", "museum", 0.8, 1),
        "depicts": ("painting", "motif", 0.7, 2), "movement": ("painter", "movement", 0.9, 1),
        "student_of": ("painter", "painter", 0.6, 1), "born_in": ("painter", "city", 1, 1),
        "commissioned": ("patron", "painting", 1, 4), "located_in": ("museum", "city", 1, 1),
    },
)  # fmt: skip
SAGA = (
    {"Character": 150, "House": 12, "Weapon": 30, "Kingdom": 7, "Battle": 12},
    {
        "belongs_to": ("Character", "House", 0.9, 1), "father_of": ("Character", "Character", 0.3, 3),
        "killed": ("Character", "Character", 0.2, 2), "wields": ("Character", "Weapon", 0.3, 1),
        "rules": ("Character", "Kingdom", 0.1, 1), "allied_with": ("House", "House", 0.7, 2),
        "enemy_of": ("House", "House", 0.7, 2), "fought_in": ("Character", "Battle", 0.5, 3),
        "took_place_in": ("Battle", "Kingdom", 1, 1), "serves": ("Character", "Character", 0.4, 1),
    },
)  # fmt: skip


def generated(folder, sizes, relations, typed=True):
    """Random facts between made-up names."""
    rng = random.Random(0)
    words = ["".join(parts).title() for parts in product(["bar", "kel", "mon", "tiv", "zu", "dra", "lo"], repeat=4)]
    names = iter(rng.sample(words, sum(sizes.values())))
    members = {type_: [next(names) for _ in range(size)] for type_, size in sizes.items()}
    facts = [
        (head, relation, tail)
        for relation, (heads, tails, share, most) in relations.items()
        for head in members[heads]
        if rng.random() < share
        for tail in rng.sample(members[tails], rng.randint(1, most))
        if tail != head
    ]
    entities = [(name, name, "", type_) for type_, own in members.items() for name in own]
    folder.mkdir(exist_ok=True)
    return planted.graph(folder, facts, entities if typed else [])


GRAPHS = {
    "world": lambda data, scratch: demo.read_world(),
    "company": lambda data, scratch: generated(scratch / "company", *COMPANY),
    "metaqa": lambda data, scratch: read_graph([data / "metaqa" / "kb.txt.gz"])[0],
    "hetionet": lambda data, scratch: read_graph([data / "hetionet" / f for f in ("facts.tsv", "entities.tsv")])[0],
    "campus": lambda data, scratch: generated(scratch / "campus", *CAMPUS),
    "logistics": lambda data, scratch: generated(scratch / "logistics", *LOGISTICS),
    "wildlife": lambda data, scratch: generated(scratch / "wildlife", *WILDLIFE, typed=False),
    "codex-s": lambda data, scratch: read_graph([data / "codex-s"])[0],
    "hospital": lambda data, scratch: generated(scratch / "hospital", *HOSPITAL),
    "kitchen": lambda data, scratch: generated(scratch / "kitchen", *KITCHEN, typed=False),
    "aviation": lambda data, scratch: generated(scratch / "aviation", *AVIATION),
    "parliament": lambda data, scratch: generated(scratch / "parliament", *PARLIAMENT),
    "helpdesk": lambda data, scratch: generated(scratch / "helpdesk", *HELPDESK),
    "gallery": lambda data, scratch: generated(scratch / "gallery", *GALLERY, typed=False),
    "saga": lambda data, scratch: generated(scratch / "saga", *SAGA),
}


def cases(name, graph):
    """For each question: its text, its entity's id, and its answers' ids or else None."""
    edges, rng = defaultdict(lambda: defaultdict(set)), random.Random(0)
    for head, relation, tail in graph.table(graph.triples)["head", "relation", "tail"].rows():
        for mark, source, target in (("", head, tail), ("^", tail, head), ("~", head, tail), ("~", tail, head)):
            edges[mark + relation.replace(" ", "_")][source].add(target)
    names = dict(graph.entities.table["id", "name"].rows())
    namesakes = Counter(text.casefold() for text in names.values())

    def reached(start, steps):
        found = {start}
        for step in steps:
            found = {target for source in found for target in edges[step].get(source, ())}
        return found - {start}

    for wording, path in pl.read_csv(FOLDER / f"{name}.tsv", separator="\t", quote_char=None).rows():
        steps = path.lstrip("!").split()
        starts = sorted(id_ for id_ in edges[steps[0]] if namesakes[names[id_].casefold()] == 1)
        rng.shuffle(starts)
        for start in [id_ for id_ in starts[:300] if reached(id_, steps)][:ENTITIES_EACH]:
            truth = None if path.startswith("!") else reached(start, steps)
            yield wording.format(names[start]), start, truth


def outcome(interpreter, question, start, truth):
    """An answer is right only if it is the whole true set."""
    answers = set(ask(interpreter, QuestionRows.single(question))[0]["answer"])
    return "refused" if not answers else "right" if answers - {start} == truth else "wrong"


def study(data, scratch):
    counts = defaultdict(Counter)
    for name, make in GRAPHS.items():
        interpreter = Interpreter(graph := make(data, scratch), pl.DataFrame(schema=SCHEMA))
        for question, start, truth in cases(name, graph):
            group = f"{'late' if name in LATE else 'tuned'}_{'plain' if truth else 'to_refuse'}"
            counts[group][outcome(interpreter, question, start, truth)] += 1
    shares = {f"{group}_{key}": own[key] / own.total() for group, own in counts.items() for key in OUTCOMES}
    return shares | {f"{group}_count": own.total() for group, own in counts.items()}


STUDIES = {"ask-everyday": study}
