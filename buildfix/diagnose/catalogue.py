"""The page of each code, in `pages/`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

PAGES = Path(__file__).with_name("pages")


@dataclass(frozen=True)
class Page:
    text: str
    """Markdown."""

    @property
    def cause(self) -> str:
        return self._first_paragraph(r"\A# .*")

    @property
    def test(self) -> str:
        """What tells this cause from others with the same message."""
        return self._first_paragraph("## How to tell")

    @property
    def fix(self) -> str:
        return self._first_paragraph("## Fix")

    def _first_paragraph(self, heading: str) -> str:
        match = re.search(rf"{heading}\n\n((?:.+\n)+)", self.text)
        return " ".join(match[1].split()) if match else ""


def codes() -> list[str]:
    return sorted(path.stem for path in PAGES.glob("*.md"))


def page(code: str) -> Page:
    return Page((PAGES / f"{code}.md").read_text(encoding="utf-8"))
