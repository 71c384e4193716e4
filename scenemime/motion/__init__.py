"""Motions: their file, import and retargeting."""
