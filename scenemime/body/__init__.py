"""The skeleton and the body model."""
