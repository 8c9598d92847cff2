"""The one client through which Assay asks language models anything."""
