"""The course's data sets, and a reader for your own files."""

from course_lib.datasets.catalogue import NAMES, load
from course_lib.datasets.competitions import Competition, load_competition

__all__ = ["NAMES", "Competition", "load", "load_competition"]
