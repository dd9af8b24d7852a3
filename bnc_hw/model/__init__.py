"""The one model behind every classifier: columns, variables, tables and the chain. NumPy alone."""

from bnc_hw.model.columns import CategoryColumn, Column, Label, NumericColumn
from bnc_hw.model.encoding import Encoding, Variable
from bnc_hw.model.layout import Layout
from bnc_hw.model.network import Model, Network, QuantizedNetwork
from bnc_hw.model.number_format import NumberFormat
from bnc_hw.model.stage import Place, Stage, Trace
from bnc_hw.model.table_model import Table

__all__ = [
    "CategoryColumn",
    "Column",
    "Encoding",
    "Label",
    "Layout",
    "Model",
    "Network",
    "NumberFormat",
    "NumericColumn",
    "Place",
    "QuantizedNetwork",
    "Stage",
    "Table",
    "Trace",
    "Variable",
]
