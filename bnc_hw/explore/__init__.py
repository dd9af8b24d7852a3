"""Searches over whole cores, which join training to synthesis.

`trainer` trains and scores a model, and `costing` finds a core's area. `budget` looks for the best core that
fits. `sweeps` asks it for many budgets or tries a grid, compares with the `baselines`, and writes a `report`.
"""

from bnc_hw.explore.budget.fit import fit_budget
from bnc_hw.explore.budget.result import BudgetResult
from bnc_hw.explore.sweeps import SweepResult, sweep

__all__ = ["BudgetResult", "SweepResult", "fit_budget", "sweep"]
