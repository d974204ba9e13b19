"""The manual's pages, and how to run their worked examples.

A page's blocks share one empty folder. A TOML block that begins `# NAME.toml`, and any block under
a line `<!-- NAME -->`, is saved there under that name. A block with a comment that begins `# Needs`
is not run: it tells the reader what it needs.
"""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

from tests.needs import with_checkout

ROOT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
NAMED = re.compile(r"^<!-- ([\w.]+) -->\n```\w*\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# Status 3 says that people are still inside, which some examples mean to show.
COMMAND = f'gpucrowd() {{ {shlex.quote(sys.executable)} -m gpucrowd "$@" || [ $? = 3 ]; }}'


def blocks(page, language):
    found = [
        textwrap.dedent(code) for kind, code in FENCED.findall(PAGES[page]) if kind == language
    ]
    return [code for code in found if not re.search(r"^# Needs ", code, re.MULTILINE)]


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


def pictures(page):
    """The paths of the pictures that a page shows."""
    links = re.findall(r"!\[[^]]*\]\(([^)\s]+)\)", PAGES[page])
    return [((ROOT / page).parent / link).resolve() for link in links]


def run_python(page, folder):
    _save_files(page, folder)
    with contextlib.chdir(folder):
        exec(compile("\n".join(blocks(page, "python")), page, "exec"), {"__name__": "__main__"})


def run_commands(page, folder):
    """Blocks that install gpucrowd are left out."""
    commands = [code for code in blocks(page, "sh") if "pip install" not in code]
    _save_files(page, folder)
    script = ["sh", "-ec", "\n".join([COMMAND, *commands])]
    subprocess.run(script, cwd=folder, env=os.environ | with_checkout(), check=True, timeout=1800)


def _save_files(page, folder):
    for code in blocks(page, "toml"):
        if named := re.match(r"# (\w+\.toml)\n", code):
            (folder / named[1]).write_text(code, "utf-8")
    for name, content in NAMED.findall(PAGES[page]):
        (folder / name).write_text(content, "utf-8")
