"""From an IFC building model to a draft."""

from gpucrowd.importing.ifc.reader import read_ifc

__all__ = ["read_ifc"]
