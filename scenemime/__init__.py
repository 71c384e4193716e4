"""Film a person with two iPhones; get a humanoid controller that does the same in the same room."""
