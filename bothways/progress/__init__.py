"""Show what a long call is doing, and let Ctrl-C stop it.

Decorate an entry point with `waiting("a phrase")`, and call `announce` as each later phase begins.
"""

from bothways.progress.waits import (
    announce,
    announcer,
    counted,
    interrupt_handled,
    make_way,
    waiting,
)

__all__ = ["announce", "announcer", "counted", "interrupt_handled", "make_way", "waiting"]
