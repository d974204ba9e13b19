"""The command line. Each command imports what it needs when it runs, so --help answers at once."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from gpucrowd.cli.bench import bench
from gpucrowd.cli.check import check
from gpucrowd.cli.console import say
from gpucrowd.cli.doctor import doctor
from gpucrowd.cli.example import example
from gpucrowd.cli.export import export
from gpucrowd.cli.group import group
from gpucrowd.cli.importing import import_plan
from gpucrowd.cli.render import render
from gpucrowd.cli.report import report
from gpucrowd.cli.run import run
from gpucrowd.cli.serve import serve
from gpucrowd.cli.study import study
from gpucrowd.cli.verify import verify
from gpucrowd.cli.view import view
from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.interrupts import sigterm_as_interrupt
from gpucrowd.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(example)
app.command("import")(import_plan)
app.command()(check)
app.command()(run)
app.command()(group)
app.command()(report)
app.command()(study)
app.command()(export)
app.command()(render)
app.command()(view)
app.command()(serve)
app.command()(verify)
app.command()(bench)
app.command()(doctor)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"gpucrowd {__version__}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Evacuation simulation for large crowds with companion groups.

    Exit status: 0 done; 1 this machine cannot do it; 2 bad input; 3 people are still inside;
    130 interrupted by Ctrl-C or SIGTERM.
    """


def main(arguments: list[str] | None = None) -> None:
    # This skips Python's garbage collection at exit, which takes a second with numba's objects.
    atexit.register(gc.freeze)
    try:
        with sigterm_as_interrupt(then_terminate=False):
            app(arguments, prog_name="gpucrowd")
    except GpucrowdError as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        say("error: out of memory")
        sys.exit(1)
