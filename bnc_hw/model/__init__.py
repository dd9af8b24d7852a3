"""The one model behind every classifier: columns, variables, tables and the two networks. NumPy alone."""

from bnc_hw.model.columns import CategoryColumn, Column, Label, NumericColumn
from bnc_hw.model.decision import Decision
from bnc_hw.model.encoding import Encoding, Variable
from bnc_hw.model.layout import Layout
from bnc_hw.model.loading import load
from bnc_hw.model.network import Model, Network, QuantizedNetwork, Table
from bnc_hw.model.number_format import NumberFormat

__all__ = [
    "CategoryColumn",
    "Column",
    "Decision",
    "Encoding",
    "Label",
    "Layout",
    "Model",
    "Network",
    "NumberFormat",
    "NumericColumn",
    "QuantizedNetwork",
    "Table",
    "Variable",
    "load",
]
