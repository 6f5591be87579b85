"""2D level files."""
