"""Searches over whole cores, which join training to synthesis.

`candidates` says what can be tried, `workbench` trains, estimates and synthesizes one candidate, and
`budget` looks for the best one that fits. `sweeps` tries a whole grid, compares it with the `baselines`,
and writes a `report`.
"""

from bnc_hw.explore.budget.fit import BudgetResult, fit_budget
from bnc_hw.explore.sweeps import SweepResult, sweep

__all__ = ["BudgetResult", "SweepResult", "fit_budget", "sweep"]
