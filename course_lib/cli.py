"""The `course` command."""

import sys
from pathlib import Path


def main() -> None:
    from course_lib.teaching.refresh import refresh

    for name in sys.argv[2:]:
        refresh(Path(name))
