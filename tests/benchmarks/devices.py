"""`make gpu-check`: train every model briefly on a device and on the CPU, and compare the two. It needs no network."""

import argparse
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.alignment.aligner import Pairing
from engine.alignment.decisions import numbered
from engine.alignment.known import Known
from engine.alignment.registry import ALIGNERS
from engine.completion.registry import KINDS
from engine.device import choose_device, using
from engine.progress import measured_for
from engine.terminal import errors_as_one_line
from engine.workspace.workspace import Workspace
from tests import planted
from tests.encoder import make_encoder
from train.aligning import train_aligner
from train.run import train
from train.shared.scripts import preset_of

STEPS = 100
MAIN_LOOPS = {"bert-pke": "bert-pke, stage 2"}  # its first loop trains the sampler's TransE
# bfloat16 keeps three digits, and the two devices draw other random numbers.
MOST_LOSS_GAP, LEAST_CORRELATION = 0.2, 0.99


def brief(kind):
    """The `quick` settings, for `STEPS` steps where the model learns by gradients."""
    config = preset_of(kind, "quick")
    return replace(config, fewest_steps=STEPS, most_steps=STEPS, checks=1) if hasattr(config, "most_steps") else config


@contextmanager
def timed_losses(kind):
    """Fills a list with the time, the step and the loss, as the kind's main training loop reports them."""
    points, main_loop = [], MAIN_LOOPS.get(kind, kind)

    def note(measure):
        if (measure.part, measure.name) == (main_loop, "loss"):
            points.append((time.perf_counter(), measure.step, measure.value))

    with measured_for(note):
        yield points


def speed_and_loss(points):
    """Steps a second and the mean loss, over the second half of training, when the device is warm."""
    if not points:
        return np.nan, np.nan
    times, steps, losses = np.transpose(points[len(points) // 2 :])
    return (steps[-1] - steps[0]) / (times[-1] - times[0]), losses.mean()


def check_model(kind, workspaces, devices):
    """Each device's speed and loss, and how the first one's model scores the test facts' queries on both."""
    figures, scores = [], []
    for workspace, device in zip(workspaces, devices, strict=True):
        with timed_losses(kind) as points:
            train(workspace, "people", kind, "quick", device=device, config=brief(kind), cold=True)
        figures.append(speed_and_loss(points))
    for device in devices:
        with using(choose_device(device)):
            scorer = workspaces[0].predictor("people", kind, train_only=True).scorer
            heads_and_relations, tails = scorer.graph.test[:, :2], scorer.graph.test[:, 2]
            rivals = np.column_stack([heads_and_relations, np.roll(tails, 1)])
            scores.append(scorer.score(np.concatenate([scorer.graph.test, rivals])))
    return figures, np.corrcoef(scores)[0, 1]


def check_aligner(kind, workspace, graphs, devices):
    """An aligner's vectors are always compared on the CPU, so there are no scores to correlate."""
    left, right, pairs = graphs
    pairing, known = Pairing(left, right, with_names=False), Known(numbered(pairs[::2], left, right))
    figures = []
    for device in devices:
        with timed_losses(kind) as points:
            train_aligner(workspace, ("left", "right"), pairing, known, kind, "quick", 0, device, brief(kind))
        figures.append(speed_and_loss(points))
    return figures, np.nan


def report(kind, figures, correlation):
    """Prints one row, and returns whether the devices agree. A figure that does not apply is NaN."""
    (speed, loss), (cpu_speed, cpu_loss) = figures
    differs = abs(loss - cpu_loss) > MOST_LOSS_GAP * abs(cpu_loss) or correlation < LEAST_CORRELATION
    row = f"{kind:10} {speed:9.0f} {cpu_speed:9.0f} {loss:9.3f} {cpu_loss:9.3f} {correlation:12.5f}"
    print(row.replace("nan", "  -"), "DIFFERS" if differs else "ok", flush=True)
    return not differs


def check(device, scratch):
    os.environ["LACUNA_ENCODER"] = os.environ.get("LACUNA_ENCODER") or str(make_encoder(scratch / "encoder"))
    devices = str(choose_device(device).where), "cpu"
    workspaces = [Workspace(scratch / name) for name in ("device", "cpu")]
    for folder in ("people", "pair"):
        (scratch / folder).mkdir()
    for workspace in workspaces:
        workspace.save_graph("people", planted.graph(scratch / "people"))
    graphs = planted.two_graphs(scratch / "pair", names=False)
    print(f"{devices[0]} beside the CPU, {STEPS} steps each")
    print(f"{'model':10} {'steps/s':>9} {'on CPU':>9} {'loss':>9} {'on CPU':>9} {'correlation':>12}")
    agree = [report(kind, *check_model(kind, workspaces, devices)) for kind in KINDS]
    trained_aligners = [name for name, kind in ALIGNERS.items() if kind.is_trained]
    agree += [report(kind, *check_aligner(kind, workspaces[0], graphs, devices)) for kind in trained_aligners]
    return all(agree)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.devices", description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu, cuda or cuda:N")
    with errors_as_one_line(), tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if check(parser.parse_args().device, Path(folder)) else 1)
