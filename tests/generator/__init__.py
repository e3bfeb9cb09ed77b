"""Compares tqpc with DuckDB on seeded schemas, data and queries. See README.md."""
