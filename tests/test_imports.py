"""The package's files do not import each other in a circle."""

import graphlib

from tests.needs import need_module


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too."""
    graph = need_module("grimp").build_graph("gpucrowd", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # it raises on a circle
    assert order.index("gpucrowd.errors") < order.index("gpucrowd.simulation")
