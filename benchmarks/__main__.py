"""Print each target beside its baseline, as Markdown tables."""

import argparse
import importlib
import os
import pkgutil
import subprocess
import sys

import benchmarks

NAMES = [
    module.name
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if module.name != "common" and not module.name.startswith("_")
]


def report(name: str) -> None:
    """Run one benchmark, printing each row as it is measured."""
    module = importlib.import_module(f"benchmarks.{name}")
    columns = getattr(module, "COLUMNS", ["Measure", "Ours", "Baseline", "Target", "Met"])
    print(f"\n## {name}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for *cells, met in module.run():
        verdict = "" if met is None else "yes" if met else "**no**"
        print("| " + " | ".join([*cells, verdict][: len(columns)]) + " |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all by default")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"no benchmark called {', '.join(sorted(unknown))}")
    os.environ.setdefault("TQDM_DISABLE", "1")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if len(names) == 1:
        report(names[0])
    else:  # a process each, so that one framework's threads cannot slow another's
        sys.exit(max(subprocess.call([sys.executable, "-m", "benchmarks", n]) for n in names))
