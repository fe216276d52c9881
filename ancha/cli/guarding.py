"""Loads a command and runs it. No error leaves here as a traceback."""

import gc
import sys
from collections.abc import Callable, Sequence
from io import TextIOWrapper

from ancha.cli.terminal import emit_json, say
from ancha.kernel.log import UnreadableLog
from ancha.spec.problems import AnchaError, Problem


def guarded(load: Callable[[], Callable[[], int | None]], as_json: bool) -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal's encoding may lack what an agent wrote
    try:
        command = load()
        gc.freeze()
        gc.set_threshold(10_000, 50)  # the default spends a tenth of a busy world's time finding nothing
        gc.enable()
        return command() or 0
    except AnchaError as error:
        return report(error.problems, as_json, error.exit_code)
    except UnreadableLog as error:
        return report([Problem("damaged_results", str(error), UnreadableLog.hint)], as_json, 2)
    except UnicodeEncodeError as error:
        hint = "Use a UTF-8 locale, and UTF-8 in names and options."
        return report(
            [Problem("invalid_text", f"{error.object[:200]!a} cannot be encoded", hint)], as_json, 2
        )
    except BrokenPipeError:
        raise
    except OSError as error:
        hint = "Check that the folder can be written to, and that the disk has room."
        return report([Problem("system_error", str(error), hint)], as_json, 3)
    except Exception as error:
        from ancha.kernel.diagnostics import logger

        logger().error("the command broke", exc_info=error)
        hint = "This is a fault in Ancha. Please report it, with what is on stderr."
        return report([Problem("internal_error", f"{type(error).__name__}: {error}", hint)], as_json, 3)


def report(problems: Sequence[Problem], as_json: bool, code: int) -> int:
    if as_json:
        emit_json({"error": problems[0], "errors": problems})
    else:
        for problem in problems:
            say(("error: ", "red"), str(problem), to=sys.stderr)
    return code
