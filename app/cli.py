"""The `lacuna` command. Its subcommands are in `app.commands`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from app.commands import alignment, completion, graphs, questions
from engine.terminal import errors_as_one_line, fail

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

Port = Annotated[int, Option(min=1, max=65535)]
Host = Annotated[str, Option(help="Any but a loopback address needs sign-in: LACUNA_PASSWORD, or --oidc.")]
Oidc = Annotated[Path | None, Option(help="A TOML file with the settings of an OpenID Connect provider.")]
ReadOnly = Annotated[bool, Option("--read-only", help="Visitors cannot change anything.")]


@cli.callback(invoke_without_command=True)
def lacuna(
    context: typer.Context, port: Port = 8501, host: Host = "127.0.0.1", read_only: ReadOnly = False, oidc: Oidc = None
) -> None:
    """Find what a knowledge graph lacks, and see why. With no command, serve the app."""
    if context.invoked_subcommand is None:
        serve(port, host, read_only, oidc)
    context.default_map = {"serve": {"port": port, "host": host, "read_only": read_only, "oidc": oidc}}


@cli.command()
def serve(port: Port = 8501, host: Host = "127.0.0.1", read_only: ReadOnly = False, oidc: Oidc = None) -> None:
    """Serve the app."""
    from app.server import run_server

    run_server(host, port, read_only, oidc)


for command in (
    graphs.import_, graphs.list_, graphs.health, graphs.export, graphs.adopt, graphs.rename, graphs.delete,
    completion.train, completion.evaluate, completion.predict, completion.classify, completion.discover,
    questions.ask, questions.teach, alignment.align, alignment.seeds, alignment.merge,
):  # fmt: skip
    cli.command(command.__name__.rstrip("_"))(command)


def main() -> None:
    with errors_as_one_line():
        try:
            sys.exit(cli(standalone_mode=False))
        except typer.TyperException as error:
            fail(f"{error.format_message()} See `lacuna --help`.")
