"""The plain types and rules that every layer shares: documents, labels, metadata and Unicode."""
