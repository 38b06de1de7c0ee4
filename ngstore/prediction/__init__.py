"""From scores to answers: confidence, abstention, sets of labels, and reasons."""
