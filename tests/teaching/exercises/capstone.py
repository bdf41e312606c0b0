import numpy as np

from course_lib import datasets

WRONG = {
    "read_meter": (
        lambda path: datasets.read_file(path, "Litres", dayfirst=True, decimal=","),
        "no reading",
    ),
    "pinball_loss": (lambda y, f, q: np.maximum(q * (f - y), (1 - q) * (y - f)).mean(), "swapped"),
    "simplest_good_enough": (lambda losses, tolerance: losses.idxmin(), "always the lowest"),
}
