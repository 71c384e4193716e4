"""From a person's motion to a robot's, in the same room."""
