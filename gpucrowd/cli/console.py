"""What the commands share: options, and output in which users' names stay plain text."""

import contextlib
import enum
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

if TYPE_CHECKING:
    from gpucrowd.checking.findings import Finding

PEOPLE_INSIDE = 3  # the exit status
MOST_OF_A_KIND = 10


class Backend(enum.StrEnum):
    auto = "auto"
    cuda = "cuda"
    cpu = "cpu"


SceneArgument = Annotated[Path, typer.Argument(metavar="SCENE", help="A scene file (TOML).")]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN.h5", help="A run file.")]
BackendOption = Annotated[Backend, typer.Option(help="auto takes the GPU if one works.")]
SeedOption = Annotated[int | None, typer.Option(help="Replaces the scene's seed.")]
MaxTimeOption = Annotated[float | None, typer.Option(help="Stop at this simulated second.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def show(text: str, stream: TextIO | None = None) -> None:
    """Print, spelling out control characters and those that the stream cannot encode."""
    stream = stream or sys.stdout
    shown = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def say(text: str) -> None:
    """Like `show`, but to standard error."""
    show(text, sys.stderr)


def notify(notices: Iterable[str]) -> None:
    for notice in notices:
        say(f"notice: {notice}")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}")


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    return "\n".join("".join(map(str.ljust, row, widths)).rstrip() for row in rows)


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int, str], None]]:
    """A bar on standard error, moved by `update(done, total, text)`."""
    from rich import progress
    from rich.console import Console

    text = progress.TextColumn("{task.description}", markup=False)
    columns = (progress.BarColumn(), text, progress.TimeElapsedColumn())
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    shown = progress.Progress(
        *columns, console=console, refresh_per_second=4, redirect_stdout=False
    )
    with shown as bar:
        task = bar.add_task(label, total=None)
        try:
            yield lambda done, total, text: bar.update(
                task, completed=done, total=total, description=text
            )
        finally:
            bar.update(task, visible=bar.tasks[0].total is not None)


def say_findings(findings: Sequence["Finding"]) -> list[str]:
    """Prints the first few of each kind, and gives the totals, as in ["2 errors", "1 warning"]."""
    from gpucrowd.scene.messages import counted

    seen: Counter[str] = Counter()
    for number, finding in enumerate(findings, 1):
        seen[finding.kind] += 1
        if seen[finding.kind] <= MOST_OF_A_KIND:
            say(f"{finding.severity}: [{number}] {finding.message}")
    for kind, count in seen.items():
        if count > MOST_OF_A_KIND:
            say(f'and {count - MOST_OF_A_KIND:,} more of the kind "{kind}": see --json')
    severities = Counter(finding.severity for finding in findings)
    return [counted(count, severity) for severity, count in severities.items()]
