"""From a scan to a mesh, anchors, collision shapes and a height map."""
