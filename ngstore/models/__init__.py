"""From a spec to a classifier that can be fitted: plugins, their options, and training in memory."""
