"""`python -m train KIND NAME`: the training behind `lacuna train`, with every setting as a flag."""

import argparse
import dataclasses
import math
import os
import sys
from typing import Any, NoReturn

from engine.completion.registry import KINDS, PRESETS
from engine.terminal import errors_as_one_line, fail, progress_shown


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        fail(f"{message}. See `{self.prog} --help`.")


def parse(arguments: list[str]) -> tuple[argparse.Namespace, Any]:
    """The common options, and the preset's settings with the flags applied."""
    parser = Parser(prog="python -m train", description="Give a KIND before --help to see its settings.")
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("name", help="an imported graph")
    parser.add_argument("--preset", choices=PRESETS, default="standard")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    parser.add_argument("--job", metavar="WORKSPACE", help="train there, and write the progress there for the app")
    settings = {}
    if kind := next((argument for argument in arguments if argument in KINDS), None):
        from train.run import preset_of

        settings = dataclasses.asdict(standard := preset_of(kind, "standard"))
        for field in dataclasses.fields(standard):
            parser.add_argument(
                f"--{field.name.replace('_', '-')}", type=field.type, help=f"standard: {settings[field.name]!r}"
            )
    options = parser.parse_args(arguments)
    changes = {name: value for name in settings if (value := getattr(options, name)) is not None}
    for field in dataclasses.fields(standard):
        is_count = isinstance(settings[field.name], int) and settings[field.name] > 0
        least, most = field.metadata.get("bounds", (int(is_count), math.inf))
        if isinstance(value := changes.get(field.name), int | float) and not least <= value <= most:
            parser.error(
                f"--{field.name.replace('_', '-')} must be at least {least}"
                + f" and at most {most}" * (most < math.inf)
            )
    if options.seed < 0:
        parser.error("--seed must be at least 0")
    return options, dataclasses.replace(preset_of(options.kind, options.preset), **changes)


def main() -> None:
    with errors_as_one_line():
        options, config = parse(sys.argv[1:])
        if int(os.environ.get("RANK", "0")):
            return  # under torchrun: these models train in one process
        from engine.workspace.jobs import running_as_job
        from engine.workspace.workspace import Workspace
        from train.run import train

        workspace = Workspace(options.job)
        with running_as_job(workspace, options.name, options.kind) if options.job else progress_shown():
            checkpoint = train(
                workspace, options.name, options.kind, options.preset, options.seed, options.device, config
            )
        print(checkpoint.summary())


if __name__ == "__main__":
    main()
