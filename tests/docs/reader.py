"""Follows a page as its reader would, from the top, in the current folder."""

import contextlib
import io
import os
import re
import shutil
import subprocess
from pathlib import Path

from pages import ROOT, SLOW, Block
from stand_ins import WRITERS

# What tests/run has built: the program, the C libraries and the examples.
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "quick"
COMPILE = "cc -std=c99 -Wall -Wextra -Werror -I bindings/c/include block.c -L target/release -lhindcause -lm -o block"


def shell(code: str, where: object) -> str:
    """Stops at the first command that fails. Returns both streams, as a terminal shows them."""
    command = ["bash", "-euo", "pipefail", "-c", code]
    run = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert run.returncode == 0, f"{where} ended with status {run.returncode}:\n{code}\n{run.stdout}"
    return run.stdout


def copy_checkout() -> None:
    for name in shell(f"git -C '{ROOT}' ls-files --cached --others --exclude-standard", "git").splitlines():
        if os.path.lexists(ROOT / name):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, name, follow_symlinks=False)


def write_inputs(blocks: list[Block]) -> None:
    """A stand-in for each file that the page reads, and the files that it shows."""
    code = "".join(block.code for block in blocks if block.language in ("sh", "python", "c"))
    named = set(re.findall(r"(?<!--out )(?<![\w./-])\w[\w.-]*", code))
    for name in named & WRITERS.keys():
        WRITERS[name](Path(name))
    for block in blocks:
        if block.language == "csv" or block.file:
            assert block.file in named, f"{block} must name a file that the page reads, as in ```csv rules.csv"
            Path(block.file).write_text(block.code, encoding="utf-8")


def follow(blocks: list[Block], slow: bool) -> None:
    write_inputs(blocks)
    namespace, output = {"__name__": "__main__"}, ""
    for block in blocks:
        match block.language:
            case "sh":
                output = shell(block.code if slow else SLOW.sub("", block.code), block)
            case "python":
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    # The blank lines give a traceback the page's own line numbers.
                    exec(compile("\n" * block.line + block.code, ROOT / block.page, "exec"), namespace)
                output = printed.getvalue()
            case "c":
                Path("block.c").write_text(block.code, encoding="utf-8")
                output = shell(f"{COMPILE} && LD_LIBRARY_PATH=target/release ./block", block)
            case "text":
                assert block.code.strip(), f"{block} is empty"
                assert block.code in output, f"{block} is not in the output of the block before it:\n{output}"
            case "csv":
                pass
            case "rust":
                doctest = f'#[doc = include_str!("../{block.page}")]'
                assert doctest in (ROOT / "src/lib.rs").read_text(), f"{block} runs only if src/lib.rs has {doctest}"
            case _:
                raise AssertionError(f"{block} needs one of the languages c, csv, python, rust, sh and text")
