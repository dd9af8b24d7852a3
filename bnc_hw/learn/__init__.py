"""Learning a model from labelled rows.

`loading` makes the `rows`, `registry` lists the learners, `training` runs one, and `estimator` offers that to
scikit-learn. The command line reads the registry for its flags,
so this file and each learner's `__init__` import nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bnc_hw.learn.estimator import BayesNetClassifier

__all__ = ["BayesNetClassifier"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("bnc_hw.learn.estimator"), name)
    raise AttributeError(f"module 'bnc_hw.learn' has no attribute {name!r}")
