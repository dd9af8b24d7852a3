"""Printed commands paste into the user's shell."""

import pytest

from bnc_hw import shell


@pytest.mark.parametrize(
    ("platform", "word", "quoted"),
    [
        ("linux", "my cores/top.bin", "'my cores/top.bin'"),
        ("win32", r"C:\cores\top.bin", r"C:\cores\top.bin"),
        ("win32", r"R&D (new)\Bob's.bin", '''"R&D (new)\\Bob's.bin"'''),
        ("win32", r"$HOME\Bob's.bin", r"'$HOME\Bob''s.bin'"),
    ],
)
def test_a_path_stays_one_word_of_plain_text(monkeypatch, platform, word, quoted):
    monkeypatch.setattr(shell.sys, "platform", platform)
    assert shell.command_line("load", word) == f"load {quoted}"
