"""Learning a model from labelled rows.

`loading` makes the `rows`, `registry` lists the learners, `training` runs one, and `estimator` offers that to
scikit-learn. The command line reads the registry for its flags, so each learner's `__init__` imports nothing
heavy.
"""
