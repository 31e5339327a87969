"""The detection rate and the false positive rate of spikes, through `compute_trends`.

    python -m benchmarks.trends_simulation [SEED_COUNT]

Each table has 14 days of 300 posts, three emotions and two brands. Anger is at 10%; the injected
tables have one day at 25%, whose extra angry posts contain a keyword.
"""

import sys

from iest_plugin import compute_trends
from tests.labelled_posts import generate_posts


def run_simulation(seed_count: int) -> None:
    found_count = false_count = 0
    for seed in range(seed_count):
        injected = generate_posts([0.1] * 6 + [0.25] + [0.1] * 7, seed=seed, keyword="outage")
        found_count += any(
            spike["emotion"] == "anger"
            and spike["start"]
            and spike["start"] <= "2026-03-08T00:00:00" < spike["end"]
            and "outage" in [keyword["term"] for keyword in spike["keywords"]]
            for spike in compute_trends(injected, "brand").attrs["spikes"]
        )
        flat = generate_posts([0.1] * 14, seed=seed_count + seed)
        false_count += bool(compute_trends(flat, "brand").attrs["spikes"])
    print(f"injected rises found with their keyword: {found_count} of {seed_count}")
    print(f"flat tables with a spike: {false_count} of {seed_count}")


if __name__ == "__main__":
    run_simulation(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
