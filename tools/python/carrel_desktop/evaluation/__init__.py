"""`carrel-eval`: runs an agent on many tasks, and reports how it did."""
