"""Looking at a corpus as a researcher does: distances, search, concordances and frequency tables."""
