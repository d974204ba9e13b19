"""Reads DXF drawings.

`file.py` turns a file into primitives in metres. `layers.py`, `outlines.py`, `swings.py`,
`door_symbols.py` and `reference_lengths.py` recognise what the primitives stand for. Two readers
build on those:

- `reader.py` serves a scene that names a file's layers. The floor is an outline that the drawing
  holds, and the other layers are obstacles on it.
- `gpucrowd.importing.drawings` serves `import`, where the floor is found between the walls.

ezdxf is slow to import, so this file imports nothing.
"""
