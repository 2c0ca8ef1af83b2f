"""carrel's benchmark, which tools/bench runs. docs/internals/benchmarks.md has the method."""
