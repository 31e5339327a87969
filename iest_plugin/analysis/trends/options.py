"""The validated settings of one analysis."""

import zoneinfo
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from iest_plugin.analysis.trends.periods import parse_interval
from iest_plugin.common.errors import InputError

DATE_ORDERS = ("dmy", "mdy")
DEFAULT_MAX_GROUPS = 30
MAX_GROUPS_LIMIT = 200
MAX_GROUP_COLUMNS = 8


@dataclass(frozen=True)
class TrendOptions:
    """See `compute_trends` for each field."""

    by: Sequence[str] = ()
    time: str | Literal[False] | None = None
    interval: str | None = None
    timezone: str = "UTC"
    date_order: str | None = None
    unique: bool = False
    max_groups: int = DEFAULT_MAX_GROUPS

    def __post_init__(self) -> None:
        if isinstance(self.by, str):
            object.__setattr__(self, "by", [self.by])
        if len(self.by) > MAX_GROUP_COLUMNS:
            raise InputError(f"--by names {len(self.by)} columns; the limit is {MAX_GROUP_COLUMNS}")
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"--date-order is {self.date_order!r}; expected dmy or mdy")
        if not 1 <= self.max_groups <= MAX_GROUPS_LIMIT:
            raise InputError(f"--max-groups is {self.max_groups}; expected 1 to {MAX_GROUPS_LIMIT}")
        if self.interval is not None:
            parse_interval(self.interval)
        try:
            zoneinfo.ZoneInfo(self.timezone)
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(
                f"--timezone is {self.timezone!r}; expected an IANA time zone name, such as UTC, "
                "Europe/London or America/New_York"
            ) from None
