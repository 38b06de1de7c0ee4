"""Tables, figures and HTML pages for runs, experiments and live quality. `files` is the entry point."""
