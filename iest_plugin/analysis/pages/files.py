"""The two output files of a page: the HTML, and the same data as JSON."""

from pathlib import Path

from iest_plugin.common.atomic import check_not_input
from iest_plugin.common.errors import InputError, PathLike


def get_json_path(output: PathLike) -> Path:
    return Path(output).with_suffix(".json")


def check_page_outputs(output: PathLike, json_prefix: bytes, *inputs: PathLike) -> None:
    """Raise InputError if the page or its JSON file would replace an input or an unrelated file.

    An existing JSON file is replaced only if it starts with `json_prefix`.
    """
    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the output is {output}; expected a file name that ends in .html")
    json_path = get_json_path(output)
    check_not_input(output, *inputs)
    try:
        check_not_input(json_path, *inputs)
    except InputError:
        raise InputError(
            f"the data of {output} would replace {json_path}, which is an input of this command; "
            "choose another output name with -o"
        ) from None
    if json_path.is_file():
        with json_path.open("rb") as file:
            if file.read(len(json_prefix)) != json_prefix:
                raise InputError(
                    f"the page's data would replace {json_path}, which this command did not "
                    "write; choose another output name with -o"
                )
