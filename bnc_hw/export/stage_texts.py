"""A core's stages, as its folder and its stimulus see them."""

from bnc_hw.model.stage import Place
from bnc_hw.rtl.spec import CoreSpec
from bnc_hw.rtl.stage import Stage
from bnc_hw.texts import StageTexts


def records_at(spec: CoreSpec, *places: Place) -> list[Stage]:
    """The core's stages at these places, in the chain's order."""
    return [record for record in spec.stages if record.golden.place in places]


def texts_at(spec: CoreSpec, *places: Place) -> list[StageTexts]:
    return [record.texts(spec.model, record.golden) for record in records_at(spec, *places)]
