"""Hourly ridership of BART, the San Francisco Bay Area's rapid transit."""

import pandas as pd

from course_lib.datasets.downloads import fetch


def load_bart() -> pd.DataFrame:
    """Return Embarcadero's hourly arrivals and departures, in riders.

    The source is min-max scaled and interpolated, and both steps are undone here.
    """
    table = pd.read_csv(fetch("bart")[0], index_col="datetime", parse_dates=True)
    hourly = table.loc[table.index.minute == 0]
    counts = pd.DataFrame(
        {"arrivals": hourly["arrival"] * 5985 + 1, "departures": hourly["departure"] * 4423}
    )
    # Hours when the station was shut were filled with a straight line between their neighbours.
    between = (counts.shift(1) + counts.shift(-1)) / 2
    counts.loc[((counts - between).abs() < 1e-6).all(axis="columns")] = 0
    return counts.round().astype(int)
