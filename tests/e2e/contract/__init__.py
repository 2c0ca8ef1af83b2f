"""What a release promises: recorded from one build by tools/freeze, and held against later ones."""
