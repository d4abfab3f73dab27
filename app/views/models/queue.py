"""Starting a training, and the jobs of the whole workspace with their curves."""

from dataclasses import replace

import streamlit as st

from app import resources, url
from app.bench import Bench
from app.resources import workspace
from app.widgets.charts import show_chart, training_curves
from app.widgets.pair_sidebar import choose_partner
from app.widgets.text import errors_shown, escape, plain
from engine.alignment.registry import ALIGNERS
from engine.completion.registry import DEFAULT_KIND, KINDS, OPTIONAL_SIGNALS, PRESETS, SPARABLE_SIGNALS
from engine.memory import total_memory
from engine.workspace import jobs
from engine.workspace.decisions import DecisionLog
from engine.workspace.jobs import Job

TRAINABLE = {name: kind.summary for name, kind in KINDS.items()} | {
    name: f"An aligner. {kind.summary}" for name, kind in ALIGNERS.items() if kind.is_trained
}
PRESET_HELP = "Quick is for a first look, standard is sized for a laptop, and full is the most accurate."
WITHOUT_HELP = "On a very large graph, reading the text takes most of the time and memory."
BADGES = {jobs.DONE: "green", jobs.FAILED: "red", jobs.RUNNING: "blue"}
ENDED_SHOWN = 6


def show(bench: Bench) -> None:
    with st.container(border=True):
        _form(bench)
    is_busy = any(job.is_active for job in jobs.all_jobs(workspace))
    st.fragment(_jobs, run_every=1 if is_busy else None)(is_busy)


def _form(bench: Bench) -> None:
    kind = url.get("kind") if url.get("kind") in TRAINABLE else DEFAULT_KIND
    preset = url.get("preset") if url.get("preset") in PRESETS else "standard"
    graphs = [bench.name]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox("What to train", TRAINABLE, width=160, **url.bound("kind", kind))
        if kind in ALIGNERS:
            with st.container(width=200):
                right = choose_partner(bench.name)
            graphs += [right] if right else []
        st.segmented_control("Preset", PRESETS, required=True, help=PRESET_HELP, **url.bound("preset", preset))
        others = [own for own in OPTIONAL_SIGNALS if own in bench.models]
        signals = _signals(others) if kind == DEFAULT_KIND else {}
        button = st.empty()
    if kind in ALIGNERS and not (graphs[1:] and DecisionLog(workspace, *graphs).standing().decisions):
        st.caption("An aligner learns from seeds. Choose a second graph, and accept some pairs on the Curate page.")
        return
    estimate = resources.estimate_for(list(map(workspace.edition, graphs)), kind, preset, signals)
    flags = [part for name, value in signals.items() for part in (f"--{name}", value)]
    st.caption(escape(f"{TRAINABLE[kind]} {estimate}"))
    with errors_shown():
        is_queued = any(job.is_active for job in jobs.all_jobs(workspace))  # by its turn, that one's memory is free
        (replace(estimate, free_gigabytes=total_memory() / 1e9) if is_queued else estimate).check()
        if button.button("Train", type="primary", disabled=workspace.read_only):
            jobs.start_job(workspace, graphs, kind, preset, flags)


def _signals(trained: list[str]) -> dict[str, str]:
    """The blend's settings for which signals it hears."""
    chosen = {
        "also": st.multiselect("Also hear", trained, width=200, placeholder="No further model") if trained else [],
        "without": st.multiselect("Leave out", SPARABLE_SIGNALS, width=170, placeholder="Nothing", help=WITHOUT_HELP),
    }
    return {name: ",".join(signals) for name, signals in chosen.items() if signals}


def _jobs(was_busy: bool) -> None:
    everything = jobs.all_jobs(workspace)
    active, ended = [job for job in everything if job.is_active], [job for job in everything[::-1] if not job.is_active]
    if was_busy != bool(active):
        st.rerun()
    for number, job in enumerate(active + ended[:ENDED_SHOWN]):
        with st.container(border=True, key=f"job-{job.folder.name}"):
            _job(job, shows_curves=number == 0 or url.get("job") == job.folder.name)


def _job(job: Job, shows_curves: bool) -> None:
    state, key = "stopping" if job.is_active and job.is_cancelled else job.state, job.folder.name
    measures = job.measures()
    with st.container(horizontal=True, vertical_alignment="center"):
        title = f"**{escape(job.kind)}** on {escape(' and '.join(job.graphs))}, {escape(job.preset)}"
        st.markdown(f"{title} :{BADGES.get(state, 'gray')}-badge[{state}]", width="stretch")
        if measures and not shows_curves:
            st.button("Curves", f"curves:{key}", type="tertiary", on_click=url.put, kwargs={"job": key})
        actions = {"Cancel": jobs.cancel} if job.is_active else {"Dismiss": jobs.forget}
        actions = {"Resume": jobs.resume} | actions if state in (jobs.FAILED, jobs.CANCELLED) else actions
        for label, action in actions.items():
            st.button(
                label, f"{label}:{key}", type="tertiary" if label == "Dismiss" else "secondary",
                disabled=workspace.read_only or state == "stopping", on_click=action, args=(workspace, job),
            )  # fmt: skip
    if job.state == jobs.RUNNING:
        st.progress((step := job.step).done / step.total, escape(str(step)))
    if job.state == jobs.DONE:
        _outcome(job)
    if job.error:
        plain(job.error, "lacuna-warning")
        if "\n" in (log := job.log()):
            st.expander("The end of its log").code(log, language=None)
    if measures and shows_curves:
        show_chart(training_curves(measures), key=f"chart:{key}")


def _outcome(job: Job) -> None:
    with st.container(horizontal=True):
        if job.kind in ALIGNERS:
            url.link("align", "See its figures", graph=job.graphs[0], view="aligners", **{"with": job.graphs[1]})
        else:
            url.link("complete", "Try it", graph=job.graphs[0], model=job.kind)
            url.link("compare", "See its figures", graph=job.graphs[0])
