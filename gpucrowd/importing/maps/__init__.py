"""From GeoJSON to a draft: an extract of OpenStreetMap, or a site that someone drew."""

from gpucrowd.importing.maps.reader import read_map

__all__ = ["read_map"]
