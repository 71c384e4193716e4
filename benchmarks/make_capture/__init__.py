"""Renders two-phone captures with ground truth. Run `python -m benchmarks.make_capture --help`."""
