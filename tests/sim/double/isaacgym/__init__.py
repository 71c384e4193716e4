"""A stand-in for Isaac Gym, on MuJoCo under Python 3.8. It keeps Isaac Gym's layouts and rules, not its physics."""
