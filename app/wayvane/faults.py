"""What to catch where one task's fault must not stop the others."""

from polars.exceptions import PanicException

FAULTS = (Exception, PanicException)
