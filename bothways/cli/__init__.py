"""The command line. Each file in commands/ holds one command: a function with the file's name."""

from bothways.cli.app import main, run

__all__ = ["main", "run"]
