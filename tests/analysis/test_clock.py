"""Calendars, against pandas, on the days on which clocks change."""

import numpy as np
import pandas as pd
import pytest

from harness.formats.clock import Clock, zone_named

TIMES = np.arange(1_703_000_000, 1_738_000_000, 1747)  # all of 2024, a leap year
# Santiago and Havana change at midnight, and Lord Howe by half an hour.
ZONES = ["UTC", "Europe/Berlin", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Asia/Kathmandu"]


def local(zone, times=TIMES):
    return pd.to_datetime(times, unit="s", utc=True).tz_convert(zone)


@pytest.mark.parametrize("zone", ZONES)
def test_the_parts_of_a_time(zone):
    for name, values in Clock(zone_named(zone)).parts(TIMES).items():
        assert values.tolist() == getattr(local(zone), name.replace("weekday", "day_of_week")).tolist()


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize(("window", "period"), [(86400, "D"), ("1w", "W"), ("1mo", "M"), ("3mo", "Q"), ("1y", "Y")])
def test_a_window_starts_with_the_first_second_of_its_period(zone, window, period):
    def periods(times):
        return local(zone, times).tz_localize(None).to_period(period)

    starts = Clock(zone_named(zone)).starts(TIMES, window)
    assert (periods(starts) == periods(TIMES)).all()
    assert (periods(starts - 1) < periods(TIMES)).all()


def test_the_hour_that_comes_twice_is_two_windows():
    times = np.array([1_792_888_200, 1_792_891_800])
    clock = Clock(zone_named("Europe/Berlin"))
    starts = [clock.moment(start).isoformat() for start in clock.starts(times, 3600).tolist()]
    assert starts == ["2026-10-25T02:00:00+02:00", "2026-10-25T02:00:00+01:00"]
