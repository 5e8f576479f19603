"""From stored rows to a published version: the gate, and the worker that runs jobs."""
