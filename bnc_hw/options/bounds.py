"""The options of the error bounds."""

from bnc_hw.options.parameter import Parameter

DISTRIBUTION = Parameter(
    str, "irwin-hall", "Of the summed rounding errors, for the estimate.", choices=("irwin-hall", "gaussian")
)
