"""Renders a Jinja template as one HTML file that makes no network request."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_SHARED_TEMPLATES = Path(__file__).with_name("templates")


def render_page(
    template_path: Path,
    scripts: Sequence[Path] = (),
    libraries: Sequence[str] = (),
    runtime_libraries: Sequence[str] = (),
    **context: Any,
) -> str:
    """Render `template_path`, which extends `base.html`, with every value HTML-escaped.

    `scripts` are concatenated after `tooltip.js` into one module. `libraries` are JavaScript
    sources that run before it, each as a classic script. `runtime_libraries` are sources that the
    page inserts itself. The Content Security Policy allows only these scripts, by hash. `context`
    is visible in imported macros too.
    """
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template_path.parent, _SHARED_TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(
        count=format_count, fixed=format_fixed, percent=format_percent, signed=format_signed
    )
    environment.globals.update(context)
    script_paths = [_SHARED_TEMPLATES / "tooltip.js", *scripts]
    module_script = "".join(path.read_text("utf-8") for path in script_paths)
    return environment.get_template(template_path.name).render(
        module_script=module_script,
        library_scripts=libraries,
        script_hashes=list(map(_hash_script, [*libraries, *runtime_libraries, module_script])),
    )


def _hash_script(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def format_count(value: int) -> str:
    return f"{value:,}"


def format_fixed(value: float | None, digits: int = 3) -> str:
    return "–" if value is None else f"{value:.{digits}f}".replace("-", "−")


def format_percent(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else format_fixed(100 * value, digits) + "%"


def format_signed(value: float, digits: int = 3) -> str:
    value = round(value, digits) + 0.0  # Adding 0.0 converts -0.0 to 0.0.
    return ("+" if value > 0 else "") + format_fixed(value, digits)
