"""Speed and accuracy targets, each measured beside its baseline. See `python -m benchmarks -h`."""
