"""A case's report: one content, issued as a PDF or as plain text."""
