"""`assay clean` with an anonymizer: a whole file, of which no column goes out unread."""
