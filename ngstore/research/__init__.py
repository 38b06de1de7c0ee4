"""Tools for corpus research: distances, similarity search, concordances and frequency tables."""
