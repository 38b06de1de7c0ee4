"""Work on a whole store: describing, checking and copying it."""
