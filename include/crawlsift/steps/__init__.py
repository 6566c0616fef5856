"""Steps: frozen settings plus a function over a batch of documents."""
