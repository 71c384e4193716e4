"""The report, with its 3D viewer, and movies."""
