"""Files that hold a grid of heights."""
