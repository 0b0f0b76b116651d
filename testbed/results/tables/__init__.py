"""The Parquet tables. Times are simulated seconds since power-on, as in the capture and the logs."""

from testbed.results.tables.kinds import EventsTable, NodesTable, Tables
from testbed.results.tables.table import ROWS_HELD, Columns, Table

__all__ = ["ROWS_HELD", "Columns", "EventsTable", "NodesTable", "Table", "Tables"]
