"""Services of the running process: plugins, workers, progress reports, and safe files and URLs."""
