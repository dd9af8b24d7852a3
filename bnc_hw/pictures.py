"""Writing a matplotlib figure, so that the same figure gives the same bytes."""

import io
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from bnc_hw.errors import InputError
from bnc_hw.files import write_files

# For each format, the metadata that would make two runs' bytes differ.
_VARYING_METADATA = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def picture_format(path: Path) -> str:
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in _VARYING_METADATA:
        raise InputError(f"cannot tell the picture's format from {path.name!r}: end it in .png, .svg or .pdf")
    return suffix


def save_picture(figure: Figure, path: Path) -> None:
    write_files({path: picture_bytes(figure, picture_format(path))})


def picture_bytes(figure: Figure, suffix: str) -> bytes:
    picture = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "bnc_hw"}):
        figure.savefig(picture, format=suffix, dpi=120, metadata=_VARYING_METADATA[suffix])
    return picture.getvalue()
