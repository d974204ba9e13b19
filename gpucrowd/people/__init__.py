"""The people of a scene: read from files or generated, with their groups and relations."""

from gpucrowd.people.build import note_empty_files, populate
from gpucrowd.people.population import Population, Relations

__all__ = ["Population", "Relations", "note_empty_files", "populate"]
