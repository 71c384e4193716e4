"""Celery workers, which run the library's stages: reconstruction, perception, calibration and fitting."""
