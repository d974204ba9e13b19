"""3D pictures of a recorded run, drawn with VTK.

`Renderer` draws them all: for stills and videos (export.py), for the window (window.py) and for the
server. It takes the people from playback.py, the building from building.py, the camera from
camera_control.py and the text from captions.py. The replay shares the modules that need no VTK.

A "floor" is any of the plan's surfaces: a level, a flight or a lift car. Lengths are in metres and
times in seconds, unless a name or a comment says otherwise.
"""
