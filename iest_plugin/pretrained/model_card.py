"""The README.md of an exported checkpoint."""

from pathlib import Path

from iest_plugin.tasks import Task

_DEFAULT_CARD = Path(__file__).with_name("MODEL_CARD.md")
_USAGE = """\
# Text classifier

Exported by iest-plugin, which it does not need. The tokenizer includes any text normalisation, and
the output layer includes the calibration.

```python
from transformers import pipeline

classify = pipeline("text-classification", model="DIRECTORY", top_k=None, truncation=True)
classify("I got the job!")
```
"""
_SKIPPING = (
    "iest-plugin gives no label to a post with no words or emoji, or to one that is not in "
    "English. This checkpoint scores every text, so filter those posts first."
)


def render_model_card(task: Task, language: str | None, is_default: bool) -> str:
    metadata = ["library_name: transformers", "pipeline_tag: text-classification"]
    sections = [_USAGE, "## Outputs", task.describe_decoding()]
    if language:
        metadata.append(f"language: {language}")
        sections.append(_SKIPPING)
    if is_default:
        metadata.append("license: apache-2.0")
        # One heading level lower, as a section of this card.
        sections.append(("\n" + _DEFAULT_CARD.read_text("utf-8")).replace("\n#", "\n##"))
    header = "\n".join(["---", *metadata, "---"])
    return "\n\n".join(section.strip() for section in [header, *sections]) + "\n"
