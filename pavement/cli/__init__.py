"""The `pavement` command."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0 on success, 1 when an audit fails, and 2 on bad input."""
    # On matrices this small, more threads only wait for each other. NumPy reads this on import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from .commands import run

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        status = run(argv)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has gone; without this, Python's own last flush would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return failed("interrupted", 130)
    except OSError as error:
        return failed(f"{error.filename}: {error.strerror}" if error.filename else error)
    except (ValueError, FloatingPointError) as error:
        return failed(error)


def failed(cause: object, status: int = 2) -> int:
    print(f"pavement: {cause}", file=sys.stderr)
    return status
