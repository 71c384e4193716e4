"""Observations, rewards and endings."""
