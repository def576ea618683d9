"""An HTML page built piece by piece. Every piece of text is escaped on its way in."""

from __future__ import annotations

import base64
import html
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from ..fitting.scores import heading
from ..table import cells

WIDE_COLUMNS = 10  # a table of more is set small, to fit the page
STYLE = """
@page { margin: 16mm 14mm; @bottom-right { content: counter(page) " / " counter(pages);
  font: 8pt sans-serif; } }
body { font: 10.5pt/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff;
  max-width: 58rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { font-size: 1.8em; margin-bottom: .4em; }
h2 { font-size: 1.3em; margin-top: 1.8em; border-bottom: 1px solid #888; }
h3 { font-size: 1.05em; margin: 1.4em 0 .4em; }
h2, h3, summary, p:has(+ .table, + pre, + figure) { break-after: avoid; }
tr, p, pre, figure, .signature { break-inside: avoid; }
.table { overflow-x: auto; margin: .6em 0; }
table { border-collapse: collapse; font-size: .9em; font-variant-numeric: tabular-nums; }
th, td { padding: .2em .6em; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top; }
th { border-color: #888; }
.wide table { font-size: 6.5pt; white-space: nowrap; } .wide th, .wide td { padding: .1em .3em; }
.wide th { writing-mode: vertical-rl; }
.checks td:nth-child(2) { white-space: nowrap; font-weight: 600; }
.verdict { border: 2px solid; padding: .6em .9em; font-size: 1.1em; font-weight: 600; }
.PASSED { color: #05603a; } .FAILED { color: #b42318; }
pre { font-size: 8.5pt; background: #f4f4f4; padding: .7em; white-space: pre-wrap; }
details pre { break-inside: auto; }
figure { margin: .8em 0; } figcaption { font-size: .9em; color: #444; }
img, svg { max-width: 100%; height: auto; } svg path { opacity: .65; }
svg text { font: 11px sans-serif; }
summary { cursor: pointer; margin: .5em 0; color: #0b4f8a; }
.signature { display: flex; gap: 2em; margin-top: 4em; }
.signature span { flex: 1; border-top: 1px solid; font-size: .9em; }
@media print { body { margin: 0; padding: 0; font-size: 9.5pt; } pre { font-size: 7pt; }
  .table { overflow: visible; } img { max-height: 215mm; object-fit: contain; } }
"""


def printable(text: object) -> str:
    return "\n".join(map(cells.printable, str(text).split("\n")))


def escape(text: object) -> str:
    return html.escape(printable(text))


class Page:
    def __init__(self) -> None:
        self.parts: list[str] = []

    def add(self, tag: str, text: object, style: str = "") -> None:
        attribute = f' class="{style}"' if style else ""
        self.parts.append(f"<{tag}{attribute}>{escape(text)}</{tag}>")

    def say(self, text: str) -> None:
        self.add("p", text)

    def table(
        self, headers: Sequence[str], rows: Iterable[Any], digits: int = 5, style: str = ""
    ) -> None:
        wide = len(headers) > WIDE_COLUMNS
        shown = [[cell(value, 3 if wide else digits) for value in row] for row in rows]
        frame = pd.DataFrame(shown, columns=list(map(printable, headers)) or None, dtype=object)
        with pd.option_context("display.max_colwidth", None):
            table = frame.to_html(index=False, header=bool(headers), border=0, justify="left")
        self.parts.append(f'<div class="table {"wide" if wide else style}">{table}</div>')

    def frame(self, frame: pd.DataFrame, digits: int = 4) -> None:
        frame = frame.dropna(axis=1, how="all")
        self.table([heading(str(name)) for name in frame], frame.itertuples(index=False), digits)

    def figure(self, figure: Any, caption: str) -> None:
        """A matplotlib figure, or SVG that is already escaped."""
        if not isinstance(figure, str):
            png, width = io.BytesIO(), round(figure.get_figwidth() * 84)
            figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
            source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
            figure = f'<img alt="{escape(caption)}" width="{width}" src="{source}">'
        self.parts.append(f"<figure>{figure}<figcaption>{escape(caption)}</figcaption></figure>")

    @contextmanager
    def folded(self, title: str, fold: bool) -> Iterator[None]:
        """If `fold`, what is added inside stays closed, and off paper, until it is opened."""
        if fold:
            self.parts.append(
                f"<details><summary>{escape(title)} (open to read or print)</summary>"
            )
        yield
        if fold:
            self.parts.append("</details>")

    def document(self, title: str) -> str:
        return (
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escape(title)}</title><style>{STYLE}</style></head><body>\n"
            + "\n".join(self.parts)
            + '\n<div class="signature"><span>Reviewed by</span><span>Date</span>'
            "<span>Signature</span></div>\n</body></html>\n"
        )


def cell(value: Any, digits: int) -> str:
    if pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, int | float | np.integer | np.floating):
        whole = pd.api.types.is_integer(value) or 10**digits <= abs(float(value)) < 1e12
        return f"{value:,.0f}" if whole else f"{value + 0:.{digits}g}"
    return " ".join(printable(value).split())
