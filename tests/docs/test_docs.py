"""Runs the code blocks of every page, and the examples. docs/architecture.md says how."""

import shutil
import sys
import venv
from pathlib import Path

import pytest
from pages import PAGES, ROOT, SLOW, blocks, parse, slow_commands
from reader import BUILT, copy_checkout, follow, shell


@pytest.fixture(autouse=True)
def scratch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BUILT}:{Path(sys.executable).parent}", prepend=":")
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_page_with_what_is_built(page: str) -> None:
    if any("browser.py" in block.code for block in blocks(page)) and not shutil.which("chromium"):
        pytest.skip(f"{page} needs chromium")
    copy_checkout()
    Path("target").mkdir()
    Path("target/release").symlink_to(BUILT)
    follow(blocks(page), slow=False)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if slow_commands(page)])
def test_page_with_its_builds_and_downloads(page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    copy_checkout()
    shell("git init --quiet", page)
    # The pages share their builds, and install only into the scratch folder.
    (builds := BUILT.parent / "docs").mkdir(exist_ok=True)
    Path("target").symlink_to(builds)
    venv.create(installed := tmp_path / ".venv", with_pip=True)
    monkeypatch.setenv("CARGO_INSTALL_ROOT", str(installed))
    monkeypatch.setenv("PATH", str(installed / "bin"), prepend=":")
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)
    # The README runs these very tests.
    monkeypatch.delenv("HINDCAUSE_SLOW", raising=False)
    follow(blocks(page), slow=True)


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("examples/*.rs")))
def test_example(name: str) -> None:
    assert shell(f"'{BUILT}/examples/{name}'", name)


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        ("```\nls\n```", "needs one of the languages"),
        ("Text\n\n    ls", "page.md:3 needs one of the languages"),
        ("- ~~~rust,ignore\n  ~~~", "needs one of the languages"),
        ("```rust\n```", "only if src/lib.rs has"),
        ("```sh\nhindcause cadre absent.csv --out results\ntrue\n```", "status 2"),
        ("```c\nint main(void) { return 1; }\n```", "ended with status"),
        ("```python\nx = 1\n```\n```python\nassert x == 2, 'not two'\n```", "not two"),
        ("```sh\necho 1\n```\n```text\n2\n```", "not in the output"),
        ("```csv rules.csv\na,b\n```", "must name a file that the page reads"),
    ],
)
def test_a_wrong_block_fails(markdown: str, complaint: str) -> None:
    with pytest.raises(AssertionError, match=complaint):
        follow(parse("page.md", markdown), slow=False)


def test_only_builds_and_downloads_wait_for_the_slow_run() -> None:
    assert SLOW.sub("", "A=1 cargo build \\\n  --release\nhindcause cadre pip.csv\n") == "\nhindcause cadre pip.csv\n"
