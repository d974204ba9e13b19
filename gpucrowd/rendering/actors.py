"""The two kinds of VTK actor in the scene. Both are filled from numpy arrays."""

import numpy as np
import pyvista as pv
from vtkmodules.vtkRenderingCore import vtkActor, vtkGlyph3DMapper, vtkPolyDataMapper

from gpucrowd.rendering import figures, palette


def _tones(neck: float, hips: float, chair: str = "") -> str:
    """GLSL that darkens a figure below `hips` and lightens it above `neck`.

    That sets it off from its neighbours. The trunk keeps the legend's colour.
    """
    return (
        "//VTK::Color::Impl\n"
        f"  vec3 tone = body.z > {neck} ? mix(diffuseColor / diffuseIntensity, vec3(1.0), 0.45)\n"
        f"    : diffuseColor / diffuseIntensity * (body.z < {hips} ? 0.72 : 1.0);\n"
        f"{chair}"
        "  diffuseColor = diffuseIntensity * tone;\n"
        "  ambientColor = ambientIntensity * tone;\n"
        f"  if (abs(body.z - {figures.SHADOW_HEIGHT}) < 1e-4) {{\n"
        "    diffuseColor = vec3(0.0); ambientColor = vec3(0.82, 0.83, 0.85); }\n"
    )


_STANDING = _tones(1.495, 0.87)
_SEATED = _tones(
    1.115,
    0.62,
    f"  if (body.x < {figures.CHAIR_BACK} || abs(body.y) > {figures.CHAIR_SIDE} || body.z < 0.12)\n"
    f"    tone = vec3{palette.WHEEL} / 255.0;\n",
)


class UnlitActor:
    """Triangles, or lines, with a colour at each corner."""

    def __init__(self, plotter: pv.Plotter, line_width: float = 1.0, opacity: float = 1.0) -> None:
        self._mapper, self._actor = vtkPolyDataMapper(), vtkActor()
        self._mapper.SetInputData(pv.PolyData())
        self._actor.SetMapper(self._mapper)
        self._actor.SetForceOpaque(opacity == 1)
        self._actor.GetProperty().SetOpacity(opacity)
        self._actor.GetProperty().LightingOff()
        self._actor.GetProperty().BackfaceCullingOn()
        self._actor.GetProperty().SetLineWidth(line_width)
        plotter.renderer.AddActor(self._actor)

    def fill(self, corners: np.ndarray, colours: np.ndarray) -> None:
        """Set the geometry. Both arrays are (n, 3, 3) for triangles, or (n, 2, 3) for lines."""
        count, each = corners.shape[:2]
        self._actor.SetVisibility(count > 0)
        if not count:
            return
        mesh = pv.PolyData()
        mesh.points = np.ascontiguousarray(corners.reshape(-1, 3), np.float32)
        cells = pv.CellArray.from_regular_cells(
            np.arange(count * each).reshape(-1, each), deep=True
        )
        (mesh.SetPolys if each == 3 else mesh.SetLines)(cells)
        colours = np.ascontiguousarray(colours, np.uint8)
        mesh.point_data.set_scalars(colours.reshape(-1, 3))
        self._mapper.SetInputData(mesh)


class FigureActor:
    """Draws many instances of one figure, each with its own pose, heading and colour."""

    def __init__(self, plotter: pv.Plotter, fine: bool, seated: bool = False) -> None:
        self._mapper, self._actor = vtkGlyph3DMapper(), vtkActor()
        self._mapper.SetInputData(pv.PolyData())
        for pose in range(figures.POSES):
            shape = figures.seated(pose, fine) if seated else figures.figure(pose, fine)
            self._mapper.SetSourceData(pose, shape)
        self._mapper.SourceIndexingOn()
        self._mapper.SetSourceIndexArray("pose")
        self._mapper.SetOrientationArray("turn")
        self._mapper.SetOrientationModeToRotation()
        self._mapper.ScalingOff()
        self._actor.SetMapper(self._mapper)
        self._actor.ForceOpaqueOn()
        surface, shader = self._actor.GetProperty(), self._actor.GetShaderProperty()
        surface.SetAmbient(0.62)
        surface.SetDiffuse(0.46)
        surface.BackfaceCullingOn()
        declare, colour = "//VTK::Color::Dec", "//VTK::Color::Impl"
        place = f"{colour}\nbody = vertexMC.xyz;"
        shader.AddVertexShaderReplacement(declare, True, f"{declare}\nout vec3 body;", False)
        shader.AddVertexShaderReplacement(colour, True, place, False)
        shader.AddFragmentShaderReplacement(declare, True, f"{declare}\nin vec3 body;", False)
        shader.AddFragmentShaderReplacement(colour, True, _SEATED if seated else _STANDING, False)
        plotter.renderer.AddActor(self._actor)

    def fill(
        self, feet: np.ndarray, heading: np.ndarray, pose: np.ndarray, colours: np.ndarray
    ) -> None:
        self._actor.SetVisibility(len(feet) > 0)
        if not len(feet):
            return
        mesh = pv.PolyData()
        mesh.points = feet.astype(np.float32)
        mesh.point_data.set_array(np.degrees(heading)[:, None] * (0, 0, 1), "turn")
        mesh.point_data.set_array(pose, "pose")
        mesh.point_data.set_scalars(colours)
        self._mapper.SetInputData(mesh)
