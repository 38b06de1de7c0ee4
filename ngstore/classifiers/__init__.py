"""The built-in classifiers, which turn n-gram counts into a score for each category."""
