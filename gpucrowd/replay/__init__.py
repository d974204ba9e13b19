"""A run in the browser: the WebGL viewer, the data that it reads, and one HTML file with both.

`Feed(run)` gives the data, also of a run that is going on. `viewer_script()` and `viewer_style()`
are the viewer, whose interface is described in `viewer/viewer.js`. `write_replay` puts them all
into a file. None of this needs OpenGL or VTK.
"""

from gpucrowd.replay.assets import viewer_script, viewer_style
from gpucrowd.replay.feed import Feed
from gpucrowd.replay.page import write_replay

__all__ = ["Feed", "viewer_script", "viewer_style", "write_replay"]
