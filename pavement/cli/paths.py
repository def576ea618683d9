"""A command's output paths, checked before it does any work."""

import os

from .common import Arguments

# The arguments that hold paths.
READ = ("model", "table", "spec", "stockpiles")  # and the list `input`
WRITTEN = ("output", "summary", "plot")


def check_outputs(arguments: Arguments) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    given = vars(arguments)
    taken = [*given.get("input", ()), *map(given.get, READ)]
    outputs = list(filter(None, map(given.get, WRITTEN)))
    if given.get("writes_model") and given["output"] == "-":
        raise ValueError("a model needs a file name: the scores go to standard output")
    if outputs.count("-") > 1:
        raise ValueError("only one output can go to standard output")
    for path in (path for path in outputs if path != "-"):
        if any(same_file(path, other) for other in taken if other):
            raise ValueError(f"{path} is already in use by this command: choose another output")
        if os.path.isdir(path):
            raise ValueError(f"{path} is a folder: give a file name")
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise ValueError(f"cannot write {path}: its folder does not exist")
        taken.append(path)
    if given.get("plot") and not given["plot"].lower().endswith((".png", ".svg", ".pdf", ".jpg")):
        raise ValueError(f"--plot needs a .png, .svg, .pdf or .jpg file, not {given['plot']}")


def same_file(path: str, other: str) -> bool:
    try:
        # Standard input may be redirected from the very file that is to be written.
        return os.path.samestat(os.stat(path), os.stat(0 if other == "-" else other))
    except OSError:
        return os.path.realpath(path) == os.path.realpath(other)
