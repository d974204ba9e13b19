"""The cache of compiled code gives no stale code, and stops no run."""

import os
import subprocess
import sys

CALLEE = """
from gpucrowd.jit import inline
@inline
def number():
    return {}
"""
CALLER = """
from callee import number
from gpucrowd.jit import jit
@jit()
def answer():
    return number()
"""


def run(folder, cache, number=1, first=""):
    """The answer, and whether its code came from the cache."""
    (folder / "callee.py").write_text(CALLEE.format(number))
    if not (folder / "caller.py").exists():  # numba 0.63 goes by the time of this file
        (folder / "caller.py").write_text(CALLER)
    script = f"import sys; sys.path.append({str(folder)!r}); from caller import answer; {first}"
    script += "\nprint(answer(), answer.stats.cache_hits.total())"
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    ended = subprocess.run([sys.executable, "-B", "-c", script], env=env, capture_output=True)
    assert ended.returncode == 0, ended.stderr.decode()
    return tuple(map(int, ended.stdout.split()))


def test_a_changed_callee_is_compiled_again_where_the_cache_folder_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    found = [run(tmp_path, tmp_path / "file" / "cache", number) for number in (1, 2, 2)]
    assert found == [(1, 0), (2, 0), (2, 1)]


def test_a_cache_without_room_stops_no_run(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert run(tmp_path, tmp_path / "cache", first=full) == (1, 0)


def test_cache_files_that_were_cut_short_are_made_again(tmp_path):
    cache = tmp_path / "cache"
    run(tmp_path, cache)
    for pattern, size in [("*.nbc", 100), ("*.nbi", 0)]:
        (file,) = cache.rglob(pattern)
        os.truncate(file, size)
        assert run(tmp_path, cache) == (1, 0)
    assert run(tmp_path, cache) == (1, 1)
