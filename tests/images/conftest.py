import pytest

from bnc_hw.learn.sliding import learner


@pytest.fixture(autouse=True, scope="module")
def _short_training():
    """The made-up images are learned at once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learner, "MIN_EPOCH_ROWS", 1000)
        patch.setattr(learner, "SMALL_EPOCH_ROWS", 1000)
        patch.setattr(learner, "MIN_DRAFT_STEPS", 20)
        yield
