"""Training the main-text model: `python -m training DATA`."""
