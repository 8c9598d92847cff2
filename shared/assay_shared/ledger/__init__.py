"""The database tables of runs, units and records, on SQLite or Postgres."""
