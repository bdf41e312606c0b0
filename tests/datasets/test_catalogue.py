import pytest

from course_lib import datasets


def downloaded(name, *values):
    return pytest.param(name, *values, marks=pytest.mark.download(name))


@pytest.mark.parametrize(
    ("name", "shape", "first", "last"),
    [
        ("bitcoin", (5385, 1), "2010-07-18", "2025-04-14"),
        ("oil", (4340, 2), "2007-01-02", "2023-10-20"),
        ("pedestrians", (17538, 19), "2019-01-01 06:00", "2020-12-31 23:00"),
        downloaded("oil_news", (2386, 2), "2012-01-03", "2021-04-01"),
        downloaded("bitcoin_coindesk", (2824, 1), "2013-10-01", "2021-06-24"),
        downloaded("bart", (8767, 2), "2023-06-21 15:00", "2024-06-20 21:00"),
    ],
)
def test_each_set_is_whole_and_in_order(name, shape, first, last):
    data = datasets.load(name)
    assert data.shape == shape and data.index.name == "time"
    assert str(data.index[0]).startswith(first) and str(data.index[-1]).startswith(last)
    assert data.index.is_monotonic_increasing and data.index.is_unique
    assert data.notna().all(axis=None)


def test_the_new_year_crowd_is_on_the_first_of_january():
    midnights = datasets.load("pedestrians").sum(axis="columns").at_time("00:00")
    assert str(midnights.idxmax().date()) == "2020-01-01"


@pytest.mark.download("oil_news")
def test_the_bundled_brent_equals_the_studys():
    study = datasets.load("oil_news")["brent"]
    assert (datasets.load("oil")["brent"][study.index] - study).abs().max() < 1e-9


@pytest.mark.parametrize(
    ("name", "series", "horizon", "season"),
    [
        ("tourism_monthly", 366, 24, 12),
        ("m3_monthly", 1428, 18, 12),
        downloaded("m4_hourly", 414, 48, 24),
    ],
)
def test_competitions_have_their_official_sizes(name, series, horizon, season):
    competition = datasets.load_competition(name)
    assert competition.test.shape == (len(competition.train), competition.horizon)
    assert (*competition.test.shape, competition.season) == (series, horizon, season)


@pytest.mark.parametrize("load", [datasets.load, datasets.load_competition])
def test_an_unknown_name_lists_the_choices(load):
    with pytest.raises(ValueError, match="Choose"):
        load("gold")
