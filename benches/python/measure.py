"""The cost of a command."""

from __future__ import annotations

import os
import subprocess
import time
from pathlib import Path


def measured(command: list[str | Path]) -> str:
    """Runs a command, and says how long it took and its peak memory, which is never less than the caller's own."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"this failed: {command}")
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MiB"
