"""`python -m train KIND NAME [RIGHT]`: the training behind `lacuna train` and `align`, with every setting as a flag."""

import argparse
import dataclasses
import math
import os
import signal
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from engine.alignment.registry import ALIGNERS
from engine.completion.registry import KINDS, PRESETS
from engine.terminal import errors_as_one_line, fail, progress_shown

if TYPE_CHECKING:
    from engine.workspace.workspace import Workspace


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        fail(f"{message}. See `{self.prog} --help`.")


def parse(arguments: list[str]) -> tuple[argparse.Namespace, Any]:
    """The common options, and the preset's settings with the flags applied."""
    parser = Parser(prog="python -m train", description="Give a KIND before --help to see its settings.")
    parser.add_argument("kind", choices=[*KINDS, *ALIGNERS])
    parser.add_argument("name", help="an imported graph")
    parser.add_argument("--preset", choices=PRESETS, default="standard")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    parser.add_argument("--cold", action="store_true", help="do not start from a model of the graph as it was before")
    parser.add_argument("--job", type=Path, help=argparse.SUPPRESS)  # the folder in which the app follows the progress
    kind = next((argument for argument in arguments if argument in KINDS | ALIGNERS), None)
    if kind in ALIGNERS:
        parser.add_argument("right", help="the graph to align it with")
    if kind is None or (kind in ALIGNERS and not ALIGNERS[kind].is_trained):
        return parser.parse_args(arguments), None
    from train.shared.scripts import preset_of

    settings = dataclasses.asdict(standard := preset_of(kind, "standard"))
    for field in dataclasses.fields(standard):
        flag = f"--{field.name.replace('_', '-')}"
        parser.add_argument(flag, type=field.type, help=f"standard: {settings[field.name]!r}")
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
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a scheduler's stop leaves a bookmark
        from engine import demo
        from engine.workspace.jobs import working_on
        from engine.workspace.workspace import Workspace

        for name in (options.name, getattr(options, "right", "")) if _is_first_process() else ():
            demo.install_if_meant(Workspace(), name)
        progress = working_on(options.job) if options.job else progress_shown()
        with progress if _is_first_process() else nullcontext():
            outcome = (_align if options.kind in ALIGNERS else _complete)(Workspace(), options, config)
        print(outcome, end="\n" * bool(outcome))


def _complete(workspace: "Workspace", options: argparse.Namespace, config: Any) -> str:
    """Under torchrun, a model whose work cannot be shared is trained by the first process."""
    from train.run import assist, train
    from train.shared.scripts import shares_work
    from train.shared.team import Team, assembled

    alone = nullcontext((Team(), options.device))
    with assembled(options.device) if shares_work(options.kind) else alone as (team, device):
        if not team.leads:
            assist(team, device)
        if not _is_first_process():
            return ""
        settings = options.kind, options.preset, options.seed, device, config, options.cold, team
        return train(workspace, options.name, *settings).summary()


def _is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def _align(workspace: "Workspace", options: argparse.Namespace, config: Any) -> str:
    """From the seeds that stand in the decision log."""
    from engine.alignment.decisions import known_from, numbered
    from engine.alignment.evaluation import summary
    from engine.workspace.aligners import open_pairing, untrained
    from engine.workspace.decisions import DecisionLog
    from train.aligning import train_aligner

    if not _is_first_process():
        return ""
    names = options.name, options.right
    log, pairing = DecisionLog(workspace, *names), open_pairing(workspace, *names)
    known, test = known_from(log.standing(), *pairing.graphs), numbered(log.test_pairs(), *pairing.graphs)
    if config is None:
        return summary(untrained(options.kind, pairing).align(known), test)
    settings = options.kind, options.preset, options.seed, options.device, config
    checkpoint = train_aligner(workspace, names, pairing, known, *settings)
    trained = f"Trained {options.kind} in {checkpoint.manifest.seconds:.0f} s: {checkpoint.folder}"
    return f"{trained}\n{summary(checkpoint.load(pairing).align(known), test)}"


if __name__ == "__main__":
    main()
