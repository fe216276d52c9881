"""Seeded random attempts with faults, each run twice. `python -m benchmarks.soak --help` says how."""
