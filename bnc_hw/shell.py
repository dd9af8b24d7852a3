"""Commands that we print for the user to paste."""

import re
import shlex
import sys


def command_line(*words: object) -> str:
    """The words as one command for this system's shell: a POSIX one, or on Windows PowerShell and cmd."""
    quote = _windows_word if sys.platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _windows_word(word: str) -> str:
    if re.fullmatch(r"[\w.:/\\-]+", word, flags=re.ASCII):
        return word
    if re.search(r'[$`%"“”„]', word):  # no quoting suits both shells, so take PowerShell's
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    return f'"{word}"'
