"""Checking a Unity scene: whether its saved bakes still fit it, and whether its objects can be reached."""
