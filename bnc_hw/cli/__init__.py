"""The `bnc-hw` command. Each subcommand parses, calls the library and prints.

A subcommand imports the library inside its function, so that `--help` stays quick.
"""

import errno
import functools
import gc
import io
import logging
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click
import cloup

from bnc_hw.cli.bounds import bounds
from bnc_hw.cli.build import build
from bnc_hw.cli.compile import compile_
from bnc_hw.cli.evaluate import evaluate
from bnc_hw.cli.generate import generate
from bnc_hw.cli.help import Command
from bnc_hw.cli.import_model import export_bif, import_model
from bnc_hw.cli.predict import predict
from bnc_hw.cli.prove import prove
from bnc_hw.cli.quantize import quantize
from bnc_hw.cli.run import run
from bnc_hw.cli.simulate import simulate
from bnc_hw.cli.sweep import pick, sweep
from bnc_hw.cli.synth import synth
from bnc_hw.cli.train import train
from bnc_hw.cli.update import update
from bnc_hw.errors import BncError, InputError

OUR_FAULT = 70  # EX_SOFTWARE. Python's own 1 would read as a failed check
INTERRUPTED = 130  # what shells report for Ctrl-C
PIPE_CLOSED = 141  # and for a program whose reader, such as `head`, has gone


class _Commands(Command, cloup.Group):
    def format_usual(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands, each with its own -h"):
            formatter.write_dl([(each.title, ", ".join(each.commands)) for each in self.list_sections(ctx)])

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        ctx.meta["arguments"] = list(args)  # in their order, which parsing loses
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_codes(ctx):  # --help and --version print here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_codes(ctx):
            return super().invoke(ctx)


@contextmanager
def _exit_codes(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except BncError as error:
        click.echo(f"error: {error}", err=True)
        ctx.exit(error.exit_code)
    except MemoryError:
        click.echo("error: out of memory. Use fewer rows, columns or --bins", err=True)
        ctx.exit(InputError.exit_code)
    except BrokenPipeError:
        ctx.exit(PIPE_CLOSED)
    except OSError as error:
        # Our own files and the tools' have messages of their own, which leaves standard output.
        unnamed = "cannot write the output" if error.errno == errno.ENOSPC else "the system reports"
        click.echo(f"error: {error.filename or unnamed}: {error.strerror or error}", err=True)
        ctx.exit(InputError.exit_code)
    except KeyboardInterrupt:
        click.echo("interrupted", err=True)
        ctx.exit(INTERRUPTED)


@cloup.group(
    cls=_Commands,
    jobs={
        **{job: compile_.jobs[job] for job in ("A table", "A sensor", "Images", "Keywords", "A monitor")},
        "A network": import_model.jobs["A network file"],
    },
    sections=[
        cloup.Section("The whole job", [compile_, update]),
        cloup.Section("Exploring", [sweep, pick]),
        cloup.Section("A model", [train, import_model, evaluate, predict, bounds, quantize, export_bif]),
        cloup.Section("A core", [generate, simulate, prove, synth]),
        cloup.Section("A board", [build, run]),
    ],
    context_settings=cloup.Context.settings(formatter_settings={"col1_max_width": 24}),
)
@click.version_option(package_name="bnc-hw", prog_name="bnc-hw")
def cli() -> None:
    """Compile labelled data or a Bayesian network into a verified FPGA core."""


def main() -> None:
    """The program: progress and warnings go to standard error, and a kill cleans up as Ctrl-C does."""
    gc.set_threshold(20_000)  # imports and circuits make millions of objects that stay
    progress = logging.getLogger("bnc_hw")
    progress.addHandler(logging.StreamHandler(sys.stderr))
    progress.setLevel(logging.INFO)
    # Several steps read the same rows, and would each repeat a warning about them.
    warn_once = functools.cache(lambda text: click.echo(f"warning: {text}", err=True))
    warnings.showwarning = lambda message, *_args, **_kwargs: warn_once(str(message))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            encoding="utf-8"
        )  # Windows would write a pipe in a code page that lacks labels
    try:
        cli(prog_name="bnc-hw")
    except Exception:
        traceback.print_exc()
        click.echo("error: this is a fault in bnc_hw itself, not in your data or core", err=True)
        sys.exit(OUR_FAULT)
    finally:
        with suppress(OSError):  # on a full disk, or Python would try again and change the exit code
            sys.stdout.close()
