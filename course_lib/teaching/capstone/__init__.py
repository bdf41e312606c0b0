"""What lesson 43 does for any series: profile it, pick models that suit it, score and save."""

from course_lib.teaching.capstone.files import find_file, offer_download, save, write_example
from course_lib.teaching.capstone.profiling import Profile, profile
from course_lib.teaching.capstone.scoring import score_table, verdict
from course_lib.teaching.capstone.shortlisting import Shortlist, shortlist

__all__ = [
    "Profile",
    "Shortlist",
    "find_file",
    "offer_download",
    "profile",
    "save",
    "score_table",
    "shortlist",
    "verdict",
    "write_example",
]
