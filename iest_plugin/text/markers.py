"""The tokens that stand for a hidden emotion word, a mention, a line break and a link."""

TRIGGER = "__TRIGGERWORD__"
USERNAME = "__USERNAME__"
NEWLINE = "__NEWLINE__"
URL = "__URL__"

# How the IEST files write them (Table 1 of the IIIDYT paper).
IEST_TRIGGER = "[#TRIGGERWORD#]"
FROM_IEST = {
    IEST_TRIGGER: TRIGGER,
    "@USERNAME": USERNAME,
    "[NEWLINE]": NEWLINE,
    "http://url.removed": URL,
}
