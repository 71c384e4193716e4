"""A small network that lifts one view's keypoints over time to a 3D pose."""
