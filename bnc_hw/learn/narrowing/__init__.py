"""Ever smaller quantized models that imitate one float network, for the measured bound to choose among.

Each step shares fewer bits among the tables (`allocation`), and then trains the entries at those widths to
give the float network's posteriors (`student`) on noisy copies of the training rows (`teacher`).
"""

import logging
from collections.abc import Iterator
from itertools import count

import numpy as np

from bnc_hw.learn.narrowing.student import Student
from bnc_hw.learn.narrowing.teacher import TeacherSamples
from bnc_hw.learn.rows import TrainingRows
from bnc_hw.model import Network, QuantizedNetwork

logger = logging.getLogger(__name__)

# The mean bits of an entry. Every step is a test that may fail by chance, so the safe ones are long.
FIRST_STEPS = (5.5, 4.0, 3.0)
LATER_STEP = 0.8


def narrower_models(network: Network, rows: TrainingRows) -> Iterator[QuantizedNetwork]:
    """Each is trained only when asked for. `rows` are the network's own, so no other row shapes them."""
    if not network.tables:
        return
    rng = np.random.default_rng(rows.seed)
    student = Student(network, TeacherSamples(network, rows, rng), rng)
    for mean_bits in _mean_bits():
        model = student.narrowed(mean_bits)
        if not model.tables:
            return
        logger.info("fine-tuned %d tables at a mean of %.2g bits", len(model.tables), mean_bits)
        yield model


def _mean_bits() -> Iterator[float]:
    yield from FIRST_STEPS
    yield from (FIRST_STEPS[-1] * LATER_STEP**step for step in count(1))
