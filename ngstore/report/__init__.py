"""A run or an experiment as tables, figures and one HTML page. `files` is the way in."""
