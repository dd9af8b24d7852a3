"""Where in the user's files each result of a model comes from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnc_hw.data.dataset import Dataset
from bnc_hw.data.files.folders import Paths, list_files
from bnc_hw.data.reading.framings import reader_for
from bnc_hw.model import Layout
from bnc_hw.model.stage import Trace


class Origins:
    """For the `rows` that `read_rows` made of `paths`. A window is where its last step is."""

    def __init__(self, rows: Dataset, paths: Paths, layout: Layout) -> None:
        count = len(row_numbers := np.asarray(rows.row_numbers))
        files = np.zeros(count, dtype=np.intp) if rows.files is None else rows.files.codes
        names = list_files(paths) if rows.files is None else rows.files.categories
        self._columns = {"file": np.array(list(map(str, names)), dtype=object)[files], "row": row_numbers}
        self._samples, more_columns = reader_for(layout).locate(rows, layout)
        self._columns |= more_columns

    def of(self, results: Trace) -> dict[str, NDArray[Any]]:
        """The file and its row, and for a stream the recording and its step."""
        places = np.searchsorted(self._samples, results.samples)
        return {name: values[places] for name, values in self._columns.items()}
