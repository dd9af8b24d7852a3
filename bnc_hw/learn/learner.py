"""The record of a learner: all that the estimator, the commands and the searches know of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from bnc_hw.errors import InputError
from bnc_hw.options.group import OptionGroup

if TYPE_CHECKING:
    from bnc_hw.learn.rows import TrainingRows
    from bnc_hw.model import Layout, Model

Grid = dict[str, tuple[Any, ...]]  # values to try, by the parameter's name


class Shape(NamedTuple):
    """`tables` for each class, each of which reads `inputs` of about `variables` one-bit variables."""

    tables: int
    inputs: int
    shared: bool
    bits: int
    variables: int


def beside(value: float, steps: tuple[float, ...]) -> tuple[float, ...]:
    """The next step below a value, and the next above."""
    return (*[step for step in steps if step < value][-1:], *[step for step in steps if step > value][:1])


@dataclass(frozen=True, kw_only=True)
class Learner(OptionGroup):
    """A subclass declares its parameters as `Parameter(...).field()`, with `bits` among them.

    An instance holds checked values. `lut_inputs`, below, is None for tables that go into block RAM.
    """

    STRUCTURES: ClassVar[tuple[str, ...]]  # the values of --structure that choose this learner
    TITLE: ClassVar[str] = ""  # its name in a report, if that is not its folder's
    FIT: ClassVar[str]  # "module:function", imported on first use: function(rows, learner, *, calibrate)
    SIZE: ClassVar[str]  # the parameter that trades area for accuracy
    SIZES: ClassVar[range]  # its values in a budget search
    COMPARATOR_LUTS: ClassVar[str] = ""  # with a `shape`, the parameter that limits the comparators
    CALIBRATED: ClassVar[bool] = False  # whether its probabilities are scaled on held-out rows
    SLIDES: ClassVar[bool] = False  # whether it reads whole images or windows, and gives a quantized model
    MONITORS: ClassVar[bool] = False  # whether it learns from normal rows alone, and from no others

    structure: str

    @classmethod
    def family(cls) -> str:
        """Its folder's name, under which a sweep compares its models with others."""
        return cls.__module__.rpartition(".")[2]

    @classmethod
    def axes(cls) -> list[str]:
        return [name for name, parameter in cls.parameters().items() if parameter.axis]

    @classmethod
    def idle_parameters(cls, options: Mapping[str, Any]) -> dict[str, str]:
        """Its own parameters that do nothing beside these options, each with what they do not apply to."""
        return {}

    def fit(self, rows: "TrainingRows", *, calibrate: bool) -> "Model":
        """Without `calibrate`, no row is held out for calibration: the caller has rows for that."""
        from bnc_hw.model import limits  # with NumPy, which --help does without

        self.check_classes(rows)
        if not self.SLIDES:
            limits.COLUMNS.check(len(rows.layout.columns), "a row", "Use --structure sliding")
        model: Model = resolve_name(self.FIT)(rows, self, calibrate=calibrate)
        return model

    def check_classes(self, rows: "TrainingRows") -> None:
        from bnc_hw.data.normal_rows import are_all_normal

        if are_all_normal(rows.layout, rows.targets) != self.MONITORS:
            needs = "normal rows alone, with --max-false-alarms" if self.MONITORS else "two classes or more"
            raise InputError(f"--structure {self.structure} learns from {needs}: leave --structure out")

    @property
    def size(self) -> int:
        return int(getattr(self, self.SIZE))

    @property
    def settings(self) -> dict[str, Any]:
        """Its structure, and its place on each axis."""
        return {name: getattr(self, name) for name in ("structure", *self.axes())}

    @property
    def id(self) -> str:
        """A sweep's name for the model. Made from the settings alone, it is the same in every sweep."""
        return "-".join([self.structure, *(f"{name}{getattr(self, name)}" for name in self.axes())])

    def __str__(self) -> str:
        return self.id

    # What searches ask. The defaults give a search over the size alone.

    @classmethod
    def search_starts(cls, lut_inputs: int | None) -> list[dict[str, Any]]:
        """The options of the small models from which a budget search grows."""
        return [{"structure": structure, cls.SIZE: cls.SIZES[0]} for structure in cls.STRUCTURES]

    def search_choices(self, lut_inputs: int | None, columns: int) -> Grid:
        """The values that a budget search tries beside the size, the likeliest to pay first."""
        return {}

    def class_choices(self, rows: "TrainingRows") -> Grid:
        """Values that suit this mix of classes. They gain little, so they are tried after the others."""
        return {}

    def free_tests_option(self, layout: "Layout") -> str | None:
        """An option that saves comparators in LUTs at some risk. It must win by a clear lead."""
        return None

    def tight_budget_choices(self) -> Grid:
        """Values that are worth trying only where the budget allows hardly any size."""
        return {}

    def full_choices(self, columns: int) -> Grid:
        """Values that drafts may have underrated, which get a second chance when trained in full."""
        return {}

    def shape(self, columns: int, classes: int) -> Shape | None:
        """That of the model, if it is known before training. A search then sizes it without trials."""
        return None

    def suited_size(self, size: int, lut_inputs: int | None) -> int:
        """This size, or a slightly smaller one that suits the hardware better."""
        return size

    def implied_options(self, *, draft: bool) -> dict[str, Any]:
        """What a search sets to suit the other options. A `draft` is trained briefly, only to be ranked."""
        return {}

    def for_search(self, fixed: Collection[str], *, draft: bool = False) -> Self:
        """With the implied options, other than those that are `fixed`."""
        implied = self.implied_options(draft=draft)
        return replace(self, **{name: value for name, value in implied.items() if name not in fixed})

    def draft_rows(self, columns: int) -> int:
        """The most rows that a draft learns from."""
        return 60_000

    @classmethod
    def sweep_grid(cls, structure: str, *, classes: int, lut_inputs: int) -> Grid:
        """A sweep's default values. An axis that is left out has its parameter's default."""
        return {}

    def float_reference(self) -> dict[str, Any]:
        """The options of the nearest floating-point model, whose error bounds a sweep reports."""
        return {"structure": "chow-liu", "bins": 8}
