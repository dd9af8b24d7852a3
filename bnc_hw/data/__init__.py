"""From files and tables to an encoding.

    files -> reading -> screening -> layouts -> splitting -> binning

A stream's steps go through `streams` before they are split. `bnc_hw.learn.loading` runs the whole flow.
"""

from bnc_hw.data.binning import BINNINGS, learn_encoding
from bnc_hw.data.dataset import Dataset
from bnc_hw.data.layout_files import read_layout
from bnc_hw.data.layouts import learn_layout
from bnc_hw.data.reading.datasets import read_dataset, read_rows
from bnc_hw.data.splitting.splitter import split_rows

__all__ = [
    "BINNINGS",
    "Dataset",
    "learn_encoding",
    "learn_layout",
    "read_dataset",
    "read_layout",
    "read_rows",
    "split_rows",
]
