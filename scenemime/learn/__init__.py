"""Networks, training and evaluation."""

import os

# By default torch's threads spin long after each call and starve the physics. OpenMP reads this when torch loads.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
