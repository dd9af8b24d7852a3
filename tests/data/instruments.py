"""Six recordings for tests to write in some format, and the check that they come back."""

import numpy as np

from bnc_hw.data.reading.labelled import labelled_rows
from tests.recordings import segments_of, tones

CUBE, LABELS = tones(each=2, steps=80)  # (6, 2, 80)
STEPS = np.concatenate(CUBE, axis=1).T
BY_FILE = {"label_from_file": True}


def lines(rows, between=",", before="", after=""):
    return "".join(f"{before}{between.join(map(str, row))}{after}\n" for row in rows)


def check(source, steps=STEPS, *, reading=BY_FILE, **options):
    """Training and the model's own reader both get these steps, in six recordings."""
    segments = segments_of(source, reading=reading, **options)
    rows = labelled_rows(source, segments.layout, **reading)
    for recordings in segments.recordings, rows.X:
        assert recordings.codes.tolist() == steps.tolist()
        assert len(recordings) == 6
    assert segments.layout.labels(segments.targets).tolist() == LABELS.tolist()
    assert rows.y.tolist() == segments.windows().y.tolist()
    return segments.layout
