"""The study's experiments, and the parts that they share.

Each name in `report.EXPERIMENTS` is a module here, with a `TITLE` and a function `run(subjects, seed)` that returns a
`Finding`. The other modules serve them: `subjects.py` holds the levels, `opening.py` reads the user's,
`rasters.py` lays grids over them, `racing.py` times searches on both, `doorways.py` finds their narrow places,
`crowds.py` sends agents through those, and `charts.py` draws.
"""
