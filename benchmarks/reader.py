"""Write known series in many styles, read them back, and count what is misread.

Each file combines a random frequency, length, date style, number style and layout.
"""

import csv
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from babel.dates import format_date

from benchmarks.common import Result
from course_lib.datasets import read_file

FILES = 2000
STEPS = ["15min", "h", "D", "B", "W", "MS", "ME", "QS"]
DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y"]
DAYS += ["%m/%d/%y", "%d-%b-%y", "%b %d, %Y", "de", "fr", "es", "seconds", "millis", "serial"]
CLOCKS = [" %H:%M", " %H:%M:%S", " %I:%M %p"]
MARKS = [("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ","), ("'", ".")]
DRESSES = ["{}", "{}", "{}", "${}", "{} €"]
HEADERS = [
    [["Date", "Value"]],
    [["Monthly report"], ["Exported", "2024-05-06"], [], ["Date", "Value"]],
    [["Field", "Value"], ["Ticker", "ABC"], ["Date", ""]],
    [],
]
FOOTERS = [[], [], [["Total", "12"]], [[], ["Source: a survey"]]]


def write_times(times: pd.DatetimeIndex, style: str, clock: str) -> list[str]:
    seconds = (times - pd.Timestamp("1970")).total_seconds()
    if style == "serial":
        return [f"{second / 86400 + 25569:.10g}" for second in seconds]
    if style in ("seconds", "millis"):
        return [f"{second * (1 if style == 'seconds' else 1000):.0f}" for second in seconds]
    if "%" not in style:
        return [format_date(time, "d MMM y", style) + time.strftime(clock) for time in times]
    return list(times.strftime(style + clock))


def write_file(path: Path, rng: np.random.Generator) -> tuple[pd.Series, str | int, dict]:
    """Write one file. Return its series, its column, and the arguments that describe it."""

    def pick(options: list) -> object:
        return options[rng.integers(len(options))]

    step, style, header = pick(STEPS), pick(DAYS), pick(HEADERS)
    (group, mark), dress, digits = pick(MARKS), pick(DRESSES), pick([0, 1, 2, 3, 4])
    end = pd.Timestamp("2012") + pd.Timedelta(days=int(rng.integers(4000)))
    times = pd.date_range(end=end, periods=pick([5, 12, 40, 150]), freq=step)
    times = times[rng.random(len(times)) >= pick([0, 0, 0.05])]
    values = (pick([1, 50, 1000, 45000, 1e9]) * rng.normal(1, pick([0.02, 1]), len(times))).round(
        digits
    )
    marks = {ord(","): group, ord("."): mark}
    cells = [dress.format(f"{value:,.{digits}f}".translate(marks)) for value in values]
    stamps = write_times(times, style, pick(CLOCKS) if step in ("15min", "h") else "")
    rows = list(zip(stamps, cells, strict=True))[:: pick([1, -1])]
    with path.open("w", newline="", encoding=pick(["utf-8", "utf-8-sig", "utf-16", "cp1252"])) as f:
        writer = csv.writer(f, delimiter=pick(list(",;\t|")), quoting=pick([0, csv.QUOTE_ALL]))
        writer.writerows([*header, *rows, *pick(FOOTERS)])
    truth = {"decimal": mark, "dayfirst": style.startswith("%d"), "time": 0}
    truth["delimiter"] = writer.dialect.delimiter
    return pd.Series(values, times), "Value" if header else 1, truth


def outcome(path: Path, series: pd.Series, column: str | int, truth: dict) -> str:
    """Read a file with no arguments, then with each one that a refusal asks for."""
    options: dict = {}
    while True:
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                read = read_file(path, column, **options)[column]
        except ValueError as error:
            asked = [name for name in truth if f"{name}=" in str(error) and name not in options]
            if not asked:
                return "refused"
            options[asked[0]] = truth[asked[0]]
            continue
        if list(read.items()) != list(series.items()):
            return "warned" if any("decimal=" in str(w.message) for w in caught) else "misread"
        return "asked" if options else "read"


def run() -> Iterator[Result]:
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "series.csv"
        for seed in range(FILES):
            counts[outcome(path, *write_file(path, np.random.default_rng(seed)))] += 1
    yield Result("Files read exactly, with no argument", f"{counts['read']} of {FILES}")
    yield Result("Read exactly, given the argument that the error names", str(counts["asked"]))
    yield Result("Refused", str(counts["refused"]))
    yield Result("Misread, with a warning that names the cure", str(counts["warned"]))
    yield Result("Misread silently", str(counts["misread"]), target="0", met=not counts["misread"])
