import gzip

import pandas as pd
import pytest

from course_lib import datasets
from course_lib.datasets import downloads

TRIPS = """\
2011-01-01,22,SFIA,EMBR,2
2011-01-01,22,MONT,EMBR,3
2011-01-01,22,EMBR,MONT,7
2011-01-01,23,EMBR,EMBR,1
2011-01-02,2,EMBR,SFIA,4
2011-01-02,3,MONT,SFIA,9
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "trips.csv").write_text(TRIPS)
    return tmp_path / "trips.csv"


def test_trips_are_summed_by_hour_and_empty_hours_are_zero(path):
    counts = datasets.station_counts(path, "EMBR")
    assert counts.index.equals(pd.date_range("2011-01-01 22:00", "2011-01-02 03:00", freq="h"))
    assert counts.index.name == "time"
    assert counts["arrivals"].tolist() == [5, 1, 0, 0, 0, 0]
    assert counts["departures"].tolist() == [7, 1, 0, 0, 4, 0]


def test_a_compressed_file_in_another_order_gives_the_same(path, tmp_path):
    packed = tmp_path / "trips.csv.gz"
    packed.write_bytes(gzip.compress("".join(TRIPS.splitlines(True)[::-1]).encode()))
    assert datasets.station_counts(packed).equals(datasets.station_counts(path))


def test_an_unknown_station_is_refused_with_the_choices(path):
    with pytest.raises(ValueError, match=r"'EMBR', 'MONT', 'SFIA'"):
        datasets.station_counts(path, "Embarcadero")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("date,hour,origin,destination,trips\n" + TRIPS, "no header"),
        ("2011-01-01,3,EMBR\n", "no header"),
        ("", "no header"),
        ("2011-01-01,24,SFIA,EMBR,2\n", "hour outside"),
        (TRIPS + ",4,SFIA,EMBR,2\n", "empty field"),
    ],
)
def test_another_kind_of_file_is_refused(path, text, words):
    path.write_text(text)
    with pytest.raises(ValueError, match=words):
        datasets.station_counts(path)


def test_a_real_year_keeps_every_trip():
    sample = downloads.data_folder() / "bart-SFIA-EMBR-2011.csv"
    if not sample.is_file():
        pytest.skip(f"{sample.name} is not in the data folder")
    counts = datasets.station_counts(sample)
    assert len(counts) == 365 * 24
    assert counts["arrivals"].sum() == pd.read_csv(sample, header=None)[4].sum()
    assert counts["departures"].sum() == 0


def test_embarcadero_is_back_in_riders_with_closed_hours_at_zero():
    if not downloads.is_cached("bart"):
        pytest.skip("bart.csv is not in the data folder")
    counts = datasets.load("bart")
    assert counts.index.equals(pd.date_range("2023-06-21 15:00", "2024-06-20 21:00", freq="h"))
    assert (counts == 0).all(axis="columns").sum() == 975
    assert counts.max().tolist() == [5986, 4423]
