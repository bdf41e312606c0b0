"""Everything that lessons download: the data files, and the weights of Chronos."""

from course_lib.datasets import downloads

NAMES = [*downloads.DOWNLOADS, "chronos"]


def fetch(name: str) -> None:
    """Make sure that one of `NAMES` is on this machine, or raise `UnavailableError`."""
    if name == "chronos":
        from course_lib.pretrained import fetch_weights

        fetch_weights()
    else:
        downloads.fetch(name)
