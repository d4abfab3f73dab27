"""`make bench DATA=folder`: the figures of docs/benchmarks.md. Run it on a quiet machine."""

import argparse
import json
import tempfile
from pathlib import Path

from tests.benchmarks import (
    accuracy,
    aligning,
    asking,
    blending,
    breadth,
    calibrating,
    discovering,
    everyday,
    overlapping,
    papers,
    peer,
    scale,
    speed,
)

MODULES = papers, calibrating, asking, everyday, aligning, overlapping, discovering, blending, peer, scale, breadth
STUDIES = {name: study for module in MODULES for name, study in module.STUDIES.items()}
NEED_NO_DATA = *scale.STUDIES, "percentages-world", "overlap-world", "breadth-demo", "breadth-cities", "breadth-1m"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=["start", "umls", "wn18rr"], help=f"data sets, start, {', '.join(STUDIES)}"
    )
    parser.add_argument("--data", type=Path, help="the folder that holds a folder for each data set")
    parser.add_argument("--model", default="blend")
    parser.add_argument("--preset", default="standard")
    parser.add_argument("--parts", default="ranking,verdicts,discovery,evaluate,engine,browser", help="also: crowd")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the workspaces")
    options = parser.parse_args()
    parts = options.parts.split(",")
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            (scratch := options.keep / name if options.keep else Path(folder)).mkdir(parents=True, exist_ok=True)
            if name == "start":
                figures = speed.starts(scratch)
            elif options.data is None and name not in NEED_NO_DATA:
                parser.error(f"{name} needs --data, or DATA= with make")
            elif name in STUDIES:
                figures = STUDIES[name](options.data, scratch)
            else:
                figures = accuracy.blind(options.data / name, scratch, options.model, options.preset, parts)
                figures |= speed.in_the_engine(scratch) if "engine" in parts else {}
                figures |= speed.in_the_browser(scratch) if "browser" in parts else {}
                figures |= scale.crowd(scratch) if "crowd" in parts else {}
        print(name, json.dumps({key: round(value, 4) for key, value in figures.items()}), flush=True)


main()
