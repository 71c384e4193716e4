"""The trainer: a worker of its own queue, which runs the rollouts and the learning."""
