"""N-gram counting with numpy. This package knows nothing of SQL, files or classifiers."""
