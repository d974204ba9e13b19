"""A user at the window, played by a script. It runs in a process of its own, on a display."""

import os
import sys
from pathlib import Path

import numpy as np
from PIL import ImageGrab

import gpucrowd
from gpucrowd.rendering import palette
from gpucrowd.rendering.renderer import Renderer
from gpucrowd.rendering.window import Player, WindowOptions
from gpucrowd.results.recording.files import claimed
from tests.rendering.walks import Walk, blobs, hall, house, pixels, tinted


def walker():
    """Where the screen shows the one person."""
    (centre,) = blobs(tinted(pixels(ImageGrab.grab(xdisplay=os.environ["DISPLAY"])), 2))
    return centre


def main(path):
    walk = Walk(hall(), [[2, 7]], velocity=(2, 0)).begin(path)
    walk.write_until(2)
    viewing = WindowOptions(camera="top")
    player = Player(Renderer(gpucrowd.open_run(path), viewing, on_screen=True), viewing)
    interactor = player.renderer.plotter.iren.interactor

    def press(key):
        interactor.SetKeySym(key)
        interactor.KeyPressEvent()

    def drag(start, end):
        interactor.SetEventPosition(*start)
        interactor.LeftButtonPressEvent()
        interactor.SetEventPosition(*end)
        interactor.MouseMoveEvent()
        interactor.LeftButtonReleaseEvent()
        player.tick(0)

    start = walker()
    player.tick(1)
    second = walker() - start
    assert second[0] > 50 and abs(second[1]) < 3

    def shows(time):
        return np.allclose(walker(), start + time * second, atol=8)

    press("space")
    player.tick(0.5)
    assert shows(1), "paused"
    drag((408, 32), (408, 32))  # the play button
    player.tick(5)
    assert shows(2) and player.playing, "it waits at the newest frame"
    walk.write_until(6)
    player.tick(1)
    assert shows(3), "it follows the file"
    drag((500, 32), (862, 32))  # the slider runs from 435 to 947
    assert shows(5)
    before = walker()
    drag((600, 400), (560, 450))
    assert np.allclose(walker() - before, (-40, -50), atol=2), "the plan moves with the mouse"
    for key in "rvvvvttccccll":
        press(key)
        player.tick(0)
    assert shows(5), "every camera and colouring, and back"
    press("q")
    player.tick(0)
    assert not player.is_open
    player.renderer.close()


def empty(path):
    """With nobody in the run, the building stays in view whatever key is pressed."""
    viewing = WindowOptions()
    with Renderer(gpucrowd.open_run(Walk(house(), []).record(path)), viewing, True) as renderer:
        player, interactor = Player(renderer, viewing), renderer.plotter.iren.interactor
        for key in "tvvvcccl":
            interactor.SetKeySym(key)
            interactor.KeyPressEvent()
            player.tick(0.3)
            screen = pixels(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]))
            assert (screen == palette.FLOOR).all(axis=-1).mean() > 0.15, key


if __name__ == "__main__":
    with claimed(Path(sys.argv[1])):
        main(Path(sys.argv[1]))
    empty(Path(sys.argv[1]).with_name("empty.h5"))
