"""The warehouse: Parquet partitions under a DuckDB catalog."""
