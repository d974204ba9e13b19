import pytest

import gpucrowd
from gpucrowd.rendering.options import ViewOptions
from tests.needs import need_gl, need_module
from tests.rendering.shots import SIZE
from tests.rendering.walks import pixels


@pytest.fixture
def shoot(tmp_path):
    """Gives `shoot(walk)`, which records a `Walk` and returns `picture(time, turns, **options)`."""
    need_gl()
    module, opened = need_module("gpucrowd.rendering.renderer"), []

    def shoot(walk):
        run = gpucrowd.open_run(walk.record(tmp_path / f"{len(opened)}.h5"))
        renderer = module.Renderer(run, ViewOptions())
        opened.extend([renderer, run])

        def picture(time=0.0, turns=0.0, **options):
            renderer.set_options(ViewOptions(**options))
            return pixels(renderer.picture(time, renderer.aim(SIZE, time, turns)))

        return picture

    yield shoot
    for each in opened:
        each.close()
