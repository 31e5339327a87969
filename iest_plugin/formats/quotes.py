"""Detection of CSV quoting in files where quotes may instead be part of the text."""

from collections.abc import Iterable
from enum import Enum, auto


class Quoting(Enum):
    # Every quote belongs to a quoted cell, and a CSV writer would have quoted at least one cell.
    CSV = auto()
    # No quotes, or only quotes around cells that do not require them.
    LITERAL = auto()
    # A quote is unbalanced within its cell: literal text, or a quoted cell that spans lines.
    UNBALANCED = auto()


def detect_quoting(lines: Iterable[str], separator: str, has_header: bool = False) -> Quoting:
    quoting = Quoting.LITERAL
    for index, line in enumerate(lines):
        if '"' in line:
            cells = [cell for cell in line.rstrip("\r\n").split(separator) if '"' in cell]
            if not all(map(_is_quoted, cells)):
                return Quoting.UNBALANCED
            if (has_header and index == 0) or len(cells) > 1 or _requires_quotes(cells[0]):
                quoting = Quoting.CSV
    return quoting


def unquote_cell(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell


def _is_quoted(cell: str) -> bool:
    content = cell[1:-1]
    return cell == f'"{content}"' and '"' not in content.replace('""', "")


def _requires_quotes(quoted_cell: str) -> bool:
    """Return whether Excel or pandas would quote the content of `quoted_cell`."""
    return quoted_cell == '""' or any(character in quoted_cell[1:-1] for character in '",;\r')
