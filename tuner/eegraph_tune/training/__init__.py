"""Records corpora, fits and evaluates models, and imports validated runs."""
