"""Models that were trained elsewhere: scikit-learn's naive Bayes, and Bayesian networks."""

from bnc_hw.importers.bayesian_networks import from_pgmpy
from bnc_hw.importers.naive_bayes import from_sklearn

__all__ = ["from_pgmpy", "from_sklearn"]
