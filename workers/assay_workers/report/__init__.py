"""The report: a pure function of the ledger and the artifacts."""
