"""Unlabelled sensors in time order: which of twelve can stand for the rest?

Without a target, columns are judged by how well they rebuild the others. Readings that are close in time
are alike, so ``time=`` tests on later rows than it trains on, and ``gap=`` leaves a day between the two.
"""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
from scipy.signal import lfilter

import featpick

rng = np.random.default_rng(0)
n = 2000
readings = {"hour": [datetime(2025, 1, 1) + timedelta(hours=hour) for hour in range(n)]}
for quantity in ("temperature", "humidity", "pressure"):
    drifting = lfilter([1], [1, -0.9], rng.normal(size=n))
    readings |= {f"{quantity}_{room}": drifting + 0.3 * rng.normal(size=n) for room in "abcd"}

result = featpick.select(pl.DataFrame(readings), time="hour", gap=24)
print(result)
print(result.columns.filter(status="dropped").select("name", "stand_in", "rebuilt"))
result.to_html("unlabelled_sensors.html")
result.charts()["correlation_map"].savefig("sensor_map.png")
