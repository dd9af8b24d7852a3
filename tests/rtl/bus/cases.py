"""Two small models for one reloadable core, and rows on which they differ."""

from tests.networks import probing_codes, random_quantized
from tests.rtl.reloadable.cores import another_model

FIRST = random_quantized(1, structure="naive", columns=3)
SECOND = another_model(FIRST, "tan")
CODES = probing_codes(SECOND)[:6]
