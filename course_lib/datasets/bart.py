"""Hourly ridership of BART, the San Francisco Bay Area's rapid transit."""

from pathlib import Path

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


def station_counts(path: str | Path, station: str = "EMBR") -> pd.DataFrame:
    """Reduce one of BART's origin–destination files to a station's arrivals and departures.

    The file, which may be compressed, has no header and the columns date, hour, origin,
    destination and trips. It leaves out hours without trips. The result has every hour from the
    file's first to its last, with 0 in those, so that the weekly season stays in place.
    """
    names = ["date", "hour", "origin", "destination", "trips"]
    kinds = dict(zip(names, ["category", "int8", "category", "category", "int32"], strict=True))
    try:
        trips = pd.read_csv(path, header=None, dtype=dict(enumerate(kinds.values())))
        trips.columns = names
        days = pd.to_datetime(trips["date"].cat.categories, format="ISO8601")
    except ValueError as error:
        raise ValueError(
            f"{path} is not an origin–destination file ({error}). It needs no header, and rows "
            "like 2011-01-01,8,SFIA,EMBR,12."
        ) from error
    if trips.isna().any(axis=None) or not trips["hour"].between(0, 23).all():
        raise ValueError(f"{path} has an empty field or an hour outside 0 to 23. Mend that row.")
    stations = sorted({*trips["origin"].cat.categories, *trips["destination"].cat.categories})
    if station not in stations:
        raise ValueError(f"{path} has no station {station!r}. Choose one of {stations}.")
    times = days[trips["date"].cat.codes] + pd.to_timedelta(trips["hour"].to_numpy(), unit="h")
    ends = {"arrivals": trips["destination"], "departures": trips["origin"]}
    counts = pd.DataFrame({name: trips["trips"] * (end == station) for name, end in ends.items()})
    return counts.groupby(times.rename("time")).sum().asfreq("h", fill_value=0).astype(int)
