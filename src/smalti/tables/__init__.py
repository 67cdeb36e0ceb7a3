"""SQL over the user's tables. The loader cleans the rows, and DuckDB computes."""
