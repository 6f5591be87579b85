"""Checks a Unity scene: whether its saved bakes still fit it, and whether its objects can be reached.

`Scene.check` calls `staleness` for the first question and `reach` for the second, and both answer with `findings`.
`comparing` finds where two meshes differ, and `nearby` finds the object to name as a cause.
"""
