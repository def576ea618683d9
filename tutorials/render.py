"""Run the lessons, and write each as a notebook with its outputs and figures.

python tutorials/render.py        every lesson
python tutorials/render.py 3 5    some of them
"""

import base64
import contextlib
import hashlib
import io
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import course
from matplotlib.figure import Figure
from PIL import Image  # comes with matplotlib

FOLDER = Path(__file__).resolve().parent
LESSONS = sorted(FOLDER.glob("[0-9][0-9]_*.py"))
Json = dict[str, Any]  # a notebook, or a part of one, in nbformat 4.5


def cells(lesson: Path) -> list[tuple[str, str]]:
    """("markdown" or "code", its text) for each cell."""
    pieces = re.split(r"^# %%(.*)\n", lesson.read_text("utf-8"), flags=re.M)[1:]
    return [
        ("markdown", re.sub(r"^# ?", "", text, flags=re.M).strip())
        if "[markdown]" in marker
        else ("code", text.strip())
        for marker, text in zip(pieces[::2], pieces[1::2], strict=True)
    ]


def links(lesson: Path) -> str:
    found = ["[All lessons](README.md)", f"[Solutions](solutions/{lesson.name})"]
    found += [f"[Next lesson]({later.stem}.ipynb)" for later in LESSONS if later > lesson][:1]
    return " · ".join(found)


def small_png(figure: Figure) -> str:
    """In base64, with only 256 colours to keep the notebook small."""
    picture, file = Image.open(course.png(figure)).convert("RGB"), io.BytesIO()
    picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    picture.save(file, "png", optimize=True)
    return base64.b64encode(file.getvalue()).decode()


def outputs(printed: str) -> list[Json]:
    """What a cell printed, where each figure stands as JSON between two NUL characters."""
    found = []
    for k, part in enumerate(printed.split("\0")):
        if k % 2:
            found.append({"output_type": "display_data", **json.loads(part)})
        elif part:
            found.append({"output_type": "stream", "name": "stdout", "text": part.splitlines(True)})
    return found


def run(lesson: Path, encode: Callable[[Figure], str] = small_png) -> tuple[Json, dict[str, Any]]:
    """The lesson's notebook, and its variables."""

    def show(figure: Figure, description: str) -> None:
        data = {"image/png": encode(figure), "text/plain": [f"[Figure: {description}]"]}
        picture = {"data": data, "metadata": {"image/png": {"alt": description}}}
        print(f"\0{json.dumps(picture)}\0", end="")

    variables: dict[str, Any] = {"__name__": "__main__"}
    made, count = [], 0
    for place, (kind, text) in enumerate([*cells(lesson), ("markdown", links(lesson))], 1):
        cell: Json = {"cell_type": kind, "id": f"cell-{place}", "metadata": {}}
        cell["source"] = text.splitlines(True)
        if kind == "code":
            count, printed = count + 1, io.StringIO()
            with patch.object(course, "show", show), contextlib.redirect_stdout(printed):
                exec(compile(text, f"cell {place} of {lesson.name}", "exec"), variables)
            cell |= {"execution_count": count, "outputs": outputs(printed.getvalue())}
        made.append(cell)
    metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
        # Pixels differ between versions of matplotlib, so this is how a stale figure is noticed.
        "drawn_by": hashlib.sha256((FOLDER / "draw.py").read_text("utf-8").encode()).hexdigest(),
    }
    return {"cells": made, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, variables


if __name__ == "__main__":
    numbers = [word.zfill(2) for word in sys.argv[1:]]
    if not set(numbers) <= {lesson.name[:2] for lesson in LESSONS}:
        sys.exit(__doc__)
    for lesson in LESSONS:
        if lesson.name[:2] in numbers or not numbers:
            text = json.dumps(run(lesson)[0], indent=1, sort_keys=True, ensure_ascii=False)
            lesson.with_suffix(".ipynb").write_text(text + "\n", "utf-8", newline="\n")
            print(f"wrote {lesson.stem}.ipynb")
