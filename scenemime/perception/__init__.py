"""Keypoints and masks of the person in one phone's video."""
