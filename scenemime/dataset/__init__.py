"""A training set from plain motion capture: varied bodies, built furniture, and the flaws of a real capture."""
