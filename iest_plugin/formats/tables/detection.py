"""Detection of a file's format, and rejection of content that is not a table or texts."""

import re
from itertools import islice

from iest_plugin.common.errors import InputError
from iest_plugin.formats.lines import HEAD_ROWS
from iest_plugin.formats.paths import get_content_suffix, get_suffix_format
from iest_plugin.formats.tables.delimited import is_delimited
from iest_plugin.formats.tables.headerless import detect_task_format
from iest_plugin.formats.tables.json_values import is_json
from iest_plugin.formats.tables.sources import ZIP_MAGIC, Source

_PARQUET_MAGIC = re.compile(rb"PAR1[\x00-\x1f]")
_UNSUPPORTED_BINARY_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an xls or password-protected workbook; save it as xlsx or CSV",
    rb"%PDF-": "a PDF file; expected a table or a text file",
    rb"SQLite format 3\x00": "an SQLite database; export the table as CSV or Parquet",
    rb"ARROW1\x00|FEA1\x00": "an Arrow or Feather file; save it as Parquet",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive; extract it first",
    rb"(?s:.{257})ustar[\x00 ]": "a tar archive; extract it first",
    rb"\x80[\x02-\x05][\x95c}\]\(]": "a Python pickle; save the table as CSV or Parquet",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image; expected a table or a text file",
}
_MARKUP_STARTS = {
    r"(<!--.*?-->\s*)*<(!doctype\s+html|html|head|body|table|meta)[\s>]|MIME-Version:": "HTML",
    r"<\?xml\s|<(!doctype|svg|rss|feed)\s": "XML",
    r"\{\\rtf": "RTF",
}
_CODE_FENCE = re.compile(r"```\w*[\r\n]")
_SOURCE_SUFFIX = re.compile(
    r"\.(c|cpp|cs|css|go|h|html?|java|jsonnet|[jt]sx?|md|php|pl|py|r|rb|rmd|rs|rst|sh|sql|svg|tex"
    r"|toml|xml|ya?ml)"
)
_SOURCE_LINE = re.compile(
    r"""\s*(?:
        [\[\]{}(),;]+ | </?[a-zA-Z][^<>]*>(?:.*</[\w:]+>)?
        | .*(?:\w\(.*\)|[\w'"\]]);(?<!&amp;)(?<![lg]t;)
        | .*[)=:]\s*[{\[] | [\w.\[\]]+\s[-+:]?=\s.*[\])}'"\d] | [\w.]+\(.*\),? | "[^"]*"\s*:.*
        | import\s[\w.]+(?:\sas\s\w+)? | from\s[\w.]+\simport\s.* | \#include\s.*
        | (?:def|class)\s\w+.*: | (?<=\s\s)(?:return|if|for|while|else)\b.* | \\[a-z]+[{\[].*
    )\s*""",
    re.VERBOSE,
)
_MAX_SOURCE_LINE_CHARACTERS = 200
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
# A tweet can contain a stray control character. Random bytes are 10% control characters.
_MAX_CONTROL_CHARACTERS, _MAX_CONTROL_FRACTION = 4, 0.03


def detect_format(source: Source) -> str:
    name, requested_format = source.name, source.options.format
    head = source.read_head()
    if head.startswith(ZIP_MAGIC):
        if requested_format not in (None, "xlsx"):
            raise InputError(f"{name} is a workbook, and cannot be read as {requested_format}")
        return "xlsx"
    if _PARQUET_MAGIC.match(head) and requested_format is None:
        return "parquet"
    for magic, description in _UNSUPPORTED_BINARY_FORMATS.items():
        if re.match(magic, head):
            raise InputError(f"{name} is {description}")
    if requested_format in ("parquet", "xlsx"):
        return requested_format
    sample = source.text_format.sample
    control_count = len(_CONTROL_CHARACTER.findall(sample))
    if control_count > max(_MAX_CONTROL_CHARACTERS, _MAX_CONTROL_FRACTION * len(sample)):
        raise InputError(
            f"{name} has binary content; expected a table or a text file (for UTF-16 text, "
            "specify its --encoding)"
        )
    return requested_format or _detect_text_format(source)


def _detect_text_format(source: Source) -> str:
    name, options, text = source.name, source.options, source.text_format.sample
    suffix_format = get_suffix_format(name)
    if _CODE_FENCE.match(text):
        cause = "found a Markdown code fence; remove the lines with ``` around the table"
        raise InputError.at(name, 1, cause)
    if is_json(text) or (suffix_format in ("json", "jsonl") and text[:1] in ("[", '"')):
        return "jsonl"
    for pattern, markup in _MARKUP_STARTS.items():
        if re.match(pattern, text, re.IGNORECASE):
            raise InputError(f"{name} is {markup}, not a table; save it as xlsx or CSV")
    head = list(islice(filter(str.strip, source.iter_lines()), HEAD_ROWS))
    if not head:
        raise InputError(f"{name} is empty")
    if not options.header:
        return suffix_format or "csv"
    if task_format := detect_task_format(head, options.text_column):
        return task_format
    # A list of labels or numbers, one per line, is often named `.csv`.
    may_be_list = suffix_format in ("csv", "tsv") and not options.require_text
    if may_be_list and not re.search("[,;\t|]", "".join(head)) and not is_delimited(source, head):
        return "lines"
    if suffix_format:
        return suffix_format
    if _is_source_code(name, head):
        raise InputError(
            f"{name} appears to be source code or markup, not texts; to read each line as a text, "
            "add --input-format lines"
        )
    return "csv" if options.text_column or is_delimited(source, head) else "lines"


def _is_source_code(name: str, head: list[str]) -> bool:
    if _SOURCE_SUFFIX.fullmatch(get_content_suffix(name)) or head[0].startswith(("#!/", "<?php")):
        return True
    lines = (line for line in head if len(line) <= _MAX_SOURCE_LINE_CHARACTERS)
    code_line_count = sum(bool(_SOURCE_LINE.fullmatch(line)) for line in lines)
    return code_line_count > 1 and 3 * code_line_count > len(head)
