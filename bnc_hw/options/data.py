"""The options on the way from files to training rows."""

# ruff: noqa: RUF009  (each call gives a `dataclasses.field`)

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bnc_hw.errors import InputError
from bnc_hw.options.group import OptionGroup
from bnc_hw.options.parameter import InputFile, Parameter


def _columns(text: str) -> Any:
    return Parameter(str, (), text, metavar="COLUMN", repeats=True).field()


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(OptionGroup):
    HEADING = "Reading data"

    label: str | None = Parameter(
        str, None, "The column of class labels.", default_text="the last", metavar="COLUMN"
    ).field()
    label_from_file: bool = Parameter(
        bool, False, "Label each file's rows by its name or its folder's, as in walk_01.csv or walk/01.csv."
    ).field()
    drop: Sequence[str] = _columns("Leave this column out.")
    keep: Sequence[str] = _columns(
        "Use this column although it looks like a group, an ID, a counter or a copy of the label. "
        "For the label column: take its classes as they are."
    )
    delimiter: str | None = Parameter(
        str,
        None,
        "What separates cells: a character, tab or space.",
        default_text="whichever of , ; | tab fits",
        metavar="CHARACTER",
    ).field()
    decimal: str | None = Parameter(
        str, None, "The decimal mark. The other may then group thousands.", choices=(".", ",")
    ).field()
    encoding: str | None = Parameter(
        str, None, "A text file's encoding.", default_text="utf-8", metavar="NAME"
    ).field()
    sheet: str | None = Parameter(
        str, None, "An Excel file's sheet.", default_text="the first", metavar="NAME"
    ).field()
    header_row: int | None = Parameter(
        int,
        None,
        "The row that names the columns, from 1, or 0 for none.",
        default_text="the first that spans the table",
    ).field()
    join: str | None = Parameter(
        str,
        None,
        "A stream's sensors have a file each, named by this part of the path, such as filename or part2. "
        "Join them by time stamp. `none` joins no files.",
        default_text="names like acc and gyro",
        metavar="PART",
    ).field()
    channels: int | None = Parameter(
        int,
        None,
        "A stream's channels, where a row is a whole recording or an array's axes are in doubt.",
        least=1,
    ).field()


@dataclass(frozen=True, kw_only=True)
class SplitOptions(OptionGroup):
    HEADING = "Rows that belong together"

    group: str | None = Parameter(
        str,
        None,
        "Rows with the same value here, such as one person's, belong together. It is no input. "
        "With several files, `file` makes each a group, and `folder` or `part1` takes it from the path.",
        default_text="a column named like subject or session",
        metavar="COLUMN",
    ).field()
    groups: Any = Parameter(object, None, "Each row's group, in place of a column.", flags=()).field()
    ordered: bool | None = Parameter(
        bool,
        None,
        "The rows are in order of time: neighbours err together, and any that are held out are the last.",
        default_text="if neighbours are alike",
    ).field()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.groups is not None and self.group is not None:
            raise InputError("group names the groups' column, and groups lists them: give one")


@dataclass(frozen=True, kw_only=True)
class ImageOptions(OptionGroup):
    HEADING = "Images"

    image: Any = Parameter(
        object,
        None,
        "Each row is an image of this height and width, in raster order. Pictures are scaled to it.",
        default_text="the size of PNG or JPEG files",
        metavar="HxW[xC]",
    ).field()


@dataclass(frozen=True, kw_only=True)
class StreamOptions(OptionGroup):
    HEADING = "Sensor streams"

    window: int | None = Parameter(
        int, None, "Read a sensor's steps, and classify windows of N.", least=1
    ).field()
    hop: int | None = Parameter(
        int,
        None,
        "Steps from one window to the next.",
        least=1,
        default_text="the window, or for events an eighth",
    ).field()
    recording: str | None = Parameter(
        str, None, "A new recording starts where this changes, and with each file.", metavar="COLUMN"
    ).field()
    clips: bool = Parameter(
        bool, False, "One result a recording: on its first window, padded with zeros."
    ).field()
    events: bool = Parameter(
        bool, False, "One result for each occurrence, such as a word, or change of state, and none between."
    ).field()
    rate: float | None = Parameter(
        float,
        None,
        "The steps a second to keep up with.",
        exclusive=True,
        default_text="that of WAV files or time stamps",
        metavar="HZ",
    ).field()
    clock_mhz: float | None = Parameter(
        float, None, "The clock for --rate.", exclusive=True, default_text="the board's, or 12", metavar="MHZ"
    ).field()


def _parse_formats(pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise ValueError(f"write COLUMN=FORMAT, such as speed=s16.8, not {pair!r}")
    return {name: text for name, _, text in (pair.rpartition("=") for pair in pairs)}


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(OptionGroup):
    HEADING = "Columns on the wire"

    layout: Any = Parameter(
        InputFile, None, "Keep the columns, formats, codes and class order of this core.json or model."
    ).field()
    formats: Mapping[str, str] | None = Parameter(
        dict,
        None,
        "A column's format on the wire, such as u8 or s16.8 (signed, 16 bits, 8 after the point).",
        metavar="COLUMN=FORMAT",
        flags=("--format",),
        repeats=True,
        parse=_parse_formats,
    ).field()
    nullable: Sequence[str] = _columns("Reserve a code for missing values in this column.")
    categorical: Sequence[str] = _columns("Take this column as categories.")


def _parse_class_weights(texts: Sequence[str]) -> str | dict[str, float]:
    if list(texts) == ["balanced"]:
        return "balanced"
    weights = {}
    for text in texts:
        try:
            label, weight = text.rsplit("=", 1)
            weights[label] = float(weight)
        except ValueError:
            raise ValueError(f"write balanced alone, or LABEL=WEIGHT, not {text!r}") from None
    return weights


@dataclass(frozen=True, kw_only=True)
class SamplingOptions(OptionGroup):
    HEADING = "Weights and chance"

    class_weight: Any = Parameter(
        object,
        None,
        "Count the rows of a class more, or all classes alike.",
        metavar="balanced|LABEL=WEIGHT",
        repeats=True,
        parse=_parse_class_weights,
    ).field()
    seed: int = Parameter(
        object, 0, "The same data and seed give the same model.", metavar="N", parse=int
    ).field()


ROW_GROUPS = (SplitOptions, ImageOptions, StreamOptions, ReadingOptions, ColumnOptions, SamplingOptions)
