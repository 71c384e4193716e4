"""Skills: from a goal, a plan made of captured motion, and a tracker that has practised such plans."""
