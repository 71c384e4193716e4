"""One reader per phone app, all giving one Recording."""
