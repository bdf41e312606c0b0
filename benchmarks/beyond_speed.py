"""GlobalNBeats's defaults beside neuralforecast's NBEATS: accuracy and time, in one run.

neuralforecast is not a dependency. Install it anywhere, and name that environment's interpreter
in `PEER_PYTHON`. By default it is this one.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.beyond import global_nbeats, mase
from benchmarks.common import Result
from course_lib.datasets import Competition, load_competition

PYTHON = os.environ.get("PEER_PYTHON", sys.executable)
FIND_PEER = "import importlib.util as u, sys; sys.exit(u.find_spec('neuralforecast') is None)"


def peer(data: Competition) -> tuple[np.ndarray, float, float]:
    """Return the peer's forecast, and its seconds by the clock and of processor time."""
    script = Path(__file__).resolve().with_name("_neuralforecast_peer.py")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder) / "train.npz", *data.train)
        command = [os.path.abspath(PYTHON), "-P", script, str(data.horizon)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"neuralforecast failed:\n{done.stderr[-2000:]}")
        with np.load(Path(folder) / "result.npz") as result:
            return result["forecast"], *result["seconds"]


def run() -> Iterator[Result]:
    if subprocess.run([PYTHON, "-c", FIND_PEER]).returncode:
        yield Result("Beside neuralforecast", "not run: install it, or set PEER_PYTHON")
        return
    for name in ("tourism_monthly", "m3_monthly", "m4_hourly"):
        data = load_competition(name)
        runs = global_nbeats(data), peer(data)
        ours, theirs = (mase(data, forecast) for forecast, _, _ in runs)
        yield Result(f"{name}: MASE", f"{ours:.3f}", f"{theirs:.3f}", "no higher", ours <= theirs)
        times = [f"{clock:.0f} s ({used:.0f} s of processor time)" for _, clock, used in runs]
        ratio = runs[0][1] / runs[1][1]
        yield Result(f"{name}: time, ratio {ratio:.2f}", *times, "≤ 0.25", ratio <= 0.25)
