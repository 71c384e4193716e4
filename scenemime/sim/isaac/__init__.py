"""Isaac Gym as a simulator. It needs Python 3.8, so `worker.py` runs it in a process of its own."""
