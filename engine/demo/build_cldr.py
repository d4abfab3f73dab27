"""Rebuild the demo's second graph from the Unicode CLDR: `python -m engine.demo.build_cldr`. Needs Babel."""

import hashlib
import random
from datetime import date
from typing import Any

import polars as pl
from babel import Locale
from babel.core import get_global
from babel.languages import get_official_languages
from babel.numbers import get_territory_currencies

from engine.demo import PARTNER_FOLDER, read_world
from engine.graph.search import folded

SEEDS, AS_OF = 20, date(2025, 1, 1)
CHINESE = Locale("zh")
RELATIONS = {"p1": "官方语言", "p2": "法定货币", "p3": "辖有城市", "p4": "采用时间"}


class Cldr:
    """Entities are known here by keys such as country:FR. The files have opaque ids."""

    def __init__(self) -> None:
        self.entities: dict[str, tuple[str, str]] = {}
        self.facts: set[tuple[str, str, str]] = set()
        zones: Any = get_global("territory_zones")
        for code in sorted(code for code in zones if code.isalpha() and code != "ZZ" and code in CHINESE.territories):
            country = f"country:{code}"
            self.entities[country] = CHINESE.territories[code], "国家或地区"
            for tag in get_official_languages(code, de_facto=True):
                language = tag.split("_")[0]
                self._link(country, "p1", f"language:{language}", CHINESE.languages.get(language), "语言")
            for currency in get_territory_currencies(code, AS_OF, AS_OF):
                self._link(country, "p2", f"currency:{currency}", CHINESE.currencies.get(currency), "货币")
            for zone in zones[code]:
                self._add_city(country, zone)

    def _add_city(self, country: str, zone: str) -> None:
        city = f"{country}/{zone.rpartition('/')[2]}"
        if self._link(country, "p3", city, CHINESE.time_zones.get(zone, {}).get("city"), "城市"):
            time = get_global("meta_zones").get(zone)
            names = CHINESE.meta_zones.get(time, {}).get("long", {})
            self._link(city, "p4", f"time:{time}", names.get("generic") or names.get("standard"), "时间")

    def _link(self, head: str, relation: str, tail: str, name: str | None, type_: str) -> bool:
        """What has no Chinese name is left out."""
        if name:
            self.entities[tail] = name, type_
            self.facts.add((head, relation, tail))
        return bool(name)


def opaque(key: str) -> str:
    return "x" + hashlib.sha256(key.encode()).hexdigest()[:7]


def true_pairs(cldr: Cldr) -> list[tuple[str, str]]:
    """By the standards' codes; a city, by its country and its English name."""
    world = read_world()
    left_out = pl.read_csv(PARTNER_FOLDER.with_name("world") / "left-out.tsv", separator="\t")
    facts = pl.concat([world.table(split).select(left_out.columns) for split in world.splits.values()] + [left_out])
    cities = facts.filter(relation="located_in")
    names = folded(world.entities.names.gather(world.entities.numbers(cities["head"])))
    keys = {id_: id_ for id_ in world.entities.ids} | dict(
        zip(cities["tail"] + "/" + names, cities["head"], strict=True)
    )
    plain = [key.partition("/")[0] + "/" + folded(pl.Series([key.partition("/")[2]]))[0] for key in cldr.entities]
    found = ((keys.get(key) or keys.get(city), opaque(key)) for key, city in zip(cldr.entities, plain, strict=True))
    return sorted((left, right) for left, right in found if left)


def main() -> None:
    cldr = Cldr()
    pairs = true_pairs(cldr)
    seeds = sorted(random.Random(0).sample(pairs, SEEDS))
    tables: dict[str, tuple[list[str], list[Any]]] = {
        "entities": (["id", "name", "type"], [(opaque(key), *texts) for key, texts in cldr.entities.items()]),
        "relations": (["id", "name"], list(RELATIONS.items())),
        "facts": (["head", "relation", "tail"], [(opaque(h), r, opaque(t)) for h, r, t in cldr.facts]),
        "seeds": (["left", "right"], seeds),
        "test-pairs": (["left", "right"], [pair for pair in pairs if pair not in seeds]),
    }
    for name, (columns, rows) in tables.items():
        pl.DataFrame(sorted(rows), columns, orient="row").write_csv(PARTNER_FOLDER / f"{name}.tsv", separator="\t")
        print(f"{name}: {len(rows):,} rows")


if __name__ == "__main__":
    main()
