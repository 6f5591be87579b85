"""The study's experiments. Each has a function `run(subjects, seed)`, which gives a `Finding`."""
