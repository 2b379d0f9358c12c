"""The entry point: find the commands, run one, and turn whatever happens into an exit status."""

import gc
import inspect
import io
import pkgutil
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from bothways import __version__
from bothways.cli import commands
from bothways.cli.output import Status, complain
from bothways.progress import waiting

FIRST = ("compare", "solve", "derive", "check")
"""Listed first in the help; the other commands follow by name."""

HELP = """Solve Bayesian problems both by PyMC and in closed form, and check that the two agree.

Examples:
  bothways compare
  bothways compare coin HHTHHHHH --prior a=5,b=5
  bothways solve normal heights.csv --column cm
  bothways families

Exit status: 0 agree or correct; 1 disagree, wrong or fragile; 2 bad input; 3 inconclusive.
"""


def main() -> None:
    # Typer would answer a closed pipe, as in `| head`, with status 1, which means "disagree".
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console has σ
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    # Searching PyMC's modules for garbage, as they load and again at exit, would take a second.
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    status = run()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the work is done, and a traceback is no use
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    try:
        with waiting("working", ends_process=True):
            build_app()(args=arguments, prog_name="bothways")
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except (ValueError, OSError) as error:
        complain(_message(error))
        return Status.BAD_INPUT
    except Exception:
        traceback.print_exc()
        complain("this is a fault in bothways, and no verdict on your problem")
        return Status.CRASHED
    return Status.AGREE


def build_app() -> typer.Typer:
    app = typer.Typer(
        help=_keep_examples(HELP),
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in sorted(names, key=lambda n: FIRST.index(n) if n in FIRST else len(FIRST)):
        module = import_module(f"{commands.__name__}.{name}")
        command = getattr(module, name)
        app.command(
            help=_keep_examples(inspect.getdoc(command) or ""),
            cls=getattr(module, "PARSER", None),
        )(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"bothways {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Declares the options that come before the command."""


def _keep_examples(text: str) -> str:
    """Mark each paragraph that has indented lines, so that the help does not re-wrap it."""
    paragraphs = text.split("\n\n")
    return "\n\n".join(f"\b\n{p}" if "\n " in p and "\b" not in p else p for p in paragraphs)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror.lower()}"
    return str(error)
