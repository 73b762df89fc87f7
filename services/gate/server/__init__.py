"""All of the gate's I/O: the servicer, the driver of a turn, and the report to retry."""
