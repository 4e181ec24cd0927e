"""The benchmarks. docs/speed.md has their figures and their method."""
