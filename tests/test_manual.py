"""The manual's commands and examples are run. Those for a server or a GPU are checked as far as their arguments."""

import ast
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from app import server
from app.cli import cli, main
from train.__main__ import parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "checkpoints/README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = typer.main.get_command(cli).commands
NEEDS_A_GPU_RUN = "gpu.md"
ONTOLOGY = '<{0}:{1}> <http://www.w3.org/2000/01/rdf-schema#label> "{1}"; <{0}:part_of> <{0}:body> .\n'


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """With the files that the examples name. The tables are the manual's own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LACUNA_HOME", str(tmp_path / "home"))
    for name, table in zip(("facts", "entities", "questions"), blocks(ROOT / "docs/data.md", "csv"), strict=True):
        Path(f"{name}.csv").write_text(table)
    for name in ("mouse", "human"):
        Path(f"{name}.owl").write_text("".join(ONTOLOGY.format(name, part) for part in ("heart", "lung", "liver")))
    Path("sign-in.toml").write_text(blocks(ROOT / "docs/team.md", "toml")[0])


def run_lacuna(arguments, monkeypatch):
    monkeypatch.setattr(server, "run_server", lambda host, port, read_only, oidc: server.sign_in_from(oidc, port))
    monkeypatch.setattr(sys, "argv", ["lacuna", *arguments])
    with pytest.raises(SystemExit) as stop:
        main()
    assert not stop.value.code, arguments


@pages_with("sh")
def test_its_commands_run(page, monkeypatch):
    for words in filter(None, (shlex.split(line, comments=True) for line in "".join(blocks(page, "sh")).splitlines())):
        with monkeypatch.context() as patch:
            if "=" in words[0]:
                patch.setenv(*words.pop(0).split("=", 1))
            if words[0] == "make":
                subprocess.run([*words, "--dry-run"], cwd=ROOT, check=True, capture_output=True)
            elif words[0] == "source":
                assert words[1] == ".venv/bin/activate"
            elif words[0] in ("python", "torchrun"):
                assert parse(words[words.index("train") + 1 :])[1]
            elif page.name == NEEDS_A_GPU_RUN:
                assert words[0] == "lacuna" and COMMANDS[words[1]].make_context(words[1], words[2:])
            else:
                assert words[0] == "lacuna"
                run_lacuna(words[1:], patch)


@pages_with("python")
def test_its_examples_run(page):
    """As in a notebook. Whatever a cell would show is a table with rows."""
    names = {}
    for statement in ast.parse("".join(blocks(page, "python"))).body:
        if isinstance(statement, ast.Expr):
            assert eval(ast.unparse(statement), names).height, ast.unparse(statement)
        else:
            exec(ast.unparse(statement), names)
        if "answers" in names:
            assert names.pop("answers")["tail_name"][0] == "Europe"


def test_the_synopsis_has_every_command_with_its_options_and_no_others():
    synopsis = blocks(ROOT / "docs/commands.md", "text")[0].partition("python -m")[0]
    written = {
        re.search(r"\w+", usage)[0]: set(re.findall(r"--[\w-]+", usage)) for usage in synopsis.split("lacuna ")[1:]
    }
    assert written == {
        name: {option for parameter in command.params for option in parameter.opts if option.startswith("--")}
        for name, command in COMMANDS.items()
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
