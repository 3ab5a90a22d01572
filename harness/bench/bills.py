"""Half-hourly meter readings from New Year on, and the monthly bills that pandas makes of them."""

from pathlib import Path

import numpy as np

from harness.support.errors import require_extra

ANALYSIS = "bills"  # a shipped one, which the code below restates
_ZONE, _DAY_CENTS, _NIGHT_CENTS = "Europe/Berlin", 32, 18
_FEWEST = 48  # readings in a bill


def write_readings(count: int, devices: int, path: Path) -> dict[str, dict[str, float]]:
    """Returns what the analysis should give. The sums are of whole numbers, so they are exact."""
    require_extra("pandas", "pandas")
    import pandas as pd

    slot, device = np.divmod(np.arange(count), devices)
    times = pd.date_range("2026-01-01", periods=int(slot[-1]) + 1, freq="30min", tz=_ZONE)
    names, wh = (
        np.array([f"device-{n}" for n in range(devices)], object),
        np.random.default_rng(0).integers(0, 3000, count),
    )
    written = np.array([time.isoformat() for time in times], object)
    pd.DataFrame({"device": names[device], "time": written[slot], "kwh": wh / 1000}).to_csv(path, index=False)
    cents = np.where((times.hour >= 7) & (times.hour < 23), _DAY_CENTS, _NIGHT_CENTS)[slot]
    months = np.array([time.replace(day=1, hour=0, minute=0).isoformat() for time in times.to_pydatetime()], object)
    frame = pd.DataFrame({"label": names[device] + " " + months[slot], "count": 1, "wh": wh, "cost": wh * cents})
    return {
        label: {"count": size, "sum(kwh)": energy / 1000, "sum(cost)": cost / 100_000}
        for label, size, energy, cost in frame.groupby("label").sum().itertuples()
        if size >= _FEWEST
    }
