"""From a drawing, a building model or a map to a scene file."""
