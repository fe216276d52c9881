"""Reports of Ancha's own faults. They go to stderr, never to a world's log."""

import errno
import sys
from typing import Any


def why_broken(error: Exception) -> str:
    """An ungraded attempt's reason."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        where = f", at {error.filename}" if error.filename else ""
        return f"the disk is full{where}; free some space, and run it again"
    return f"Ancha failed: {type(error).__name__}: {error}"


def logger() -> Any:
    import structlog  # slow to import, and needed only when something broke

    # The plain formatter prints no local variables, which may hold keys.
    renderer = structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)
    return structlog.wrap_logger(
        structlog.PrintLogger(sys.stderr), [structlog.processors.add_log_level, renderer]
    )
