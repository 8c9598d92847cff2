"""`assay serve`: read-only pages and an API over the ledger."""
