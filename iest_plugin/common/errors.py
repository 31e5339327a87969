"""The exception type for invalid input."""

import os

PathLike = str | os.PathLike[str]


class InputError(ValueError):
    """Invalid input, arguments or settings. Commands print it as one line, with no traceback."""

    @classmethod
    def at(cls, path: PathLike, line: int, cause: str) -> "InputError":
        return cls(f"{os.fspath(path)}, line {line}: {cause}")
