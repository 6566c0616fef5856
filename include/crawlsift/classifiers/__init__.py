"""Quality classifiers of our own: how they read text, and how they are trained."""
