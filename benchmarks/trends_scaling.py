"""Time, peak memory and page size of `allennlp trends` on a synthetic labelled table.

    python -m benchmarks.trends_scaling DIRECTORY --rows 10000000 --format parquet

The table has the default model's columns, 90 days, 8 brands, 20% retweets and 3 injected spikes.
It is kept in DIRECTORY and reused. `--baseline` times the shares and intervals alone in pandas.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

EMOTIONS = ("anger", "disgust", "fear", "joy", "sad", "surprise")
SPIKE_DAYS = {"anger": 20, "fear": 45, "joy": 70}


def write_table(path: Path, row_count: int) -> None:
    import duckdb

    probabilities = ", ".join(
        f"round(pow(hash(post * 8 + {index}) % 1000000 / 1e6, "
        f"if(day = {SPIKE_DAYS.get(name, -1)}, 1.5, 5)), 6) AS p_{name}"
        for index, name in enumerate(EMOTIONS)
    )
    words = " || ' ' || ".join(f"'word' || hash(post * 32 + {i}) % {20 * 2**i}" for i in range(12))
    labels = ", ".join(f"if(p_{name} > 0.5, '{name}', NULL)" for name in EMOTIONS)
    duckdb.execute(f"""
        SET enable_progress_bar = false;
        COPY (
            SELECT id, strftime(TIMESTAMP '2026-01-01' + to_seconds(id * 7776000 // {row_count}),
                    '%Y-%m-%dT%H:%M:%SZ') AS created_at,
                'brand ' || hash(id) % 8 AS brand,
                if(post = id, '', 'RT @account: ') || {words} || ' #day' || day
                    || if(post % 3 = 0, ' https://example.com/' || post, '') AS text,
                coalesce({labels}, 'neutral') AS emotion, concat_ws(',', {labels}) AS emotions,
                greatest({", ".join(f"p_{name}" for name in EMOTIONS)}) AS confidence,
                COLUMNS('^p_'), 0.5::DOUBLE AS p_neutral,
                {", ".join(f"round(0.8 * p_{name}, 6) AS intensity_{name}" for name in EMOTIONS)},
                NULL::VARCHAR AS skipped
            FROM (
                SELECT range AS id, if(id % 5 = 4, id // 100 * 100, id) AS post,
                    post * 90 // {row_count} AS day, {probabilities}
                FROM range({row_count})
            )
        ) TO '{path}'
    """)


def compute_pandas_baseline(path: Path) -> None:
    """Compute the shares and mean intensities by day and brand, with no spikes and no page."""
    import pandas as pd

    frame = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    frame["day"] = pd.to_datetime(frame["created_at"]).dt.floor("D")
    frame["is_repeat"] = frame["text"].str.replace(r"^RT @\w+: ", "", regex=True).duplicated()
    values = frame["emotions"].fillna("").str.get_dummies(",").join(frame.filter(like="intensity_"))
    for keys in (["day"], ["brand"], ["brand", "day"]):
        values.groupby([frame[key] for key in keys]).agg(["mean", "sem", "count"])


def measure_command(name: str, code: str) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", code])
    _, status, usage = os.wait4(process.pid, 0)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    print(
        f"{name}: {time.perf_counter() - start:.1f} s, {cpu_seconds:.1f} CPU s, "
        f"peak {usage.ru_maxrss * 1024 / 1e9:.2f} GB, exit {os.waitstatus_to_exitcode(status)}"
    )


def run_benchmark() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--format", choices=("parquet", "csv"), default="parquet")
    parser.add_argument("--baseline", action="store_true")
    args = parser.parse_args()
    args.directory.mkdir(parents=True, exist_ok=True)
    path, page = args.directory / f"{args.rows}.{args.format}", args.directory / "trends.html"
    prelude = f"from benchmarks.trends_scaling import *; path = Path({str(path)!r}); "
    if not path.exists():
        measure_command("table", f"{prelude} write_table(path, {args.rows})")
    call = f"write_trends(path, {str(page)!r}, by='brand')"
    measure_command("trends", f"{prelude} from iest_plugin.analysis.trends import *; {call}")
    print(f"page: {page.stat().st_size / 1e6:.2f} MB")
    if args.baseline:
        measure_command("pandas", f"{prelude} compute_pandas_baseline(path)")


if __name__ == "__main__":
    run_benchmark()
