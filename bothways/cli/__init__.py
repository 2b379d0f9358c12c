"""The command line. Each file in commands/ holds one command: a function with the file's name."""

import signal
from collections.abc import Sequence


def main() -> None:
    # Until the app sets its own handler, Ctrl-C should end the process, and print no traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from bothways.cli import app

    app.main()


def run(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    from bothways.cli import app

    return app.run(arguments)
