"""The simulated character and the simulator."""
