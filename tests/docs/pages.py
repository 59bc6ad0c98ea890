"""The Markdown pages of the checkout, and their code blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PATTERNS = ["*.md", "docs/**/*.md", "crates/*/assets/*.md", "bindings/*/*.md", "examples/*.md"]
PAGES = sorted(path.relative_to(ROOT).as_posix() for pattern in PATTERNS for path in ROOT.glob(pattern))

# A command that builds from source or downloads, or that unpacks a download; with its continuation lines.
SLOW = re.compile(r"^(?:\w+=\S+ )*(?:cargo|maturin|npm|pip|tests/run|unzip)\b(?:.*\\\n)*.*", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    # The word after the language, as in ```csv rules.csv
    file: str
    code: str

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"


def parse(page: str, markdown: str) -> list[Block]:
    """Fenced and indented blocks, also within lists and quotes. An indented one has no language."""
    found = []
    for token in MarkdownIt().parse(markdown):
        if token.type in ("fence", "code_block") and token.map:
            language, _, file = token.info.strip().partition(" ")
            found.append(Block(page, token.map[0] + 1, language, file, token.content))
    return found


def blocks(page: str) -> list[Block]:
    return parse(page, (ROOT / page).read_text(encoding="utf-8"))


def slow_commands(page: str) -> list[str]:
    return [command for block in blocks(page) if block.language == "sh" for command in SLOW.findall(block.code)]
