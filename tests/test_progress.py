import logging
import threading
from types import SimpleNamespace

from bnc_hw import progress


def test_a_slow_start_does_not_count_in_the_time_that_is_left(monkeypatch, caplog):
    clock = iter([0, 30, 31, 32, 33])
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with caplog.at_level(logging.INFO, "bnc_hw"):
        list(progress.progress(range(4), "Training", 4))
    assert caplog.messages == ["Training: 50%, about 2 s left"]


def test_work_elsewhere_shows_signs_of_life(monkeypatch, caplog):
    monkeypatch.setattr(progress, "SECONDS_A_LINE", 0.001)
    asked = threading.Semaphore(0)

    def status():
        asked.release()
        return "2 steps are left"

    with caplog.at_level(logging.INFO, "bnc_hw"), progress.signs_of_life(status):
        assert asked.acquire(timeout=60)
        assert asked.acquire(timeout=60)  # so the first line is out
    assert caplog.messages[0].startswith("2 steps are left, after ")
