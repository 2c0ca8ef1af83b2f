"""carrel's benchmark. tools/bench sets it up and runs it; docs/benchmarks.md has the method."""
