"""The command that the wheel installs."""

import subprocess
import sys


def test_the_module_is_the_command() -> None:
    run = subprocess.run([sys.executable, "-m", "hindcause", "--version"], capture_output=True, text=True, check=True)
    assert run.stdout.startswith("hindcause 0.")
