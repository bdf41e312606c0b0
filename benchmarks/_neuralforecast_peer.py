"""Forecast the series in train.npz with neuralforecast's NBEATS, and write result.npz.

The settings are those of its makers' own benchmark on M3 and M4, `experiments/kan_benchmark`.
"""

import sys
import time

import numpy as np
import pandas as pd
from neuralforecast import NeuralForecast
from neuralforecast.models import NBEATS

horizon = int(sys.argv[1])
with np.load("train.npz") as file:
    table = pd.concat(
        pd.DataFrame({"unique_id": number, "ds": np.arange(len(values)), "y": values})
        for number, values in enumerate(file.values())
    ).reset_index(drop=True)
network = NBEATS(
    h=horizon,
    input_size=2 * horizon,
    scaler_type="robust",
    max_steps=1000,
    early_stop_patience_steps=3,
    # It refuses a series with less than one window before the validation rows, unless it pads.
    start_padding_enabled=bool(table.groupby("unique_id").size().min() < 3 * horizon),
    enable_progress_bar=False,
    logger=False,
)
started = np.array([time.perf_counter(), time.process_time()])
model = NeuralForecast([network], freq=1)
model.fit(table, val_size=horizon)
forecast = model.predict().sort_values(["unique_id", "ds"])["NBEATS"].to_numpy(float)
seconds = [time.perf_counter(), time.process_time()] - started
np.savez("result.npz", forecast=forecast.reshape(-1, horizon), seconds=seconds)
