"""Makes a draft of an IFC building model. `reader` has the steps in their order."""

from gpucrowd.importing.ifc.reader import read_ifc

__all__ = ["read_ifc"]
