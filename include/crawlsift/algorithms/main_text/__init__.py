"""Finding a page's main text: parser, layout, features, network, selection, joined in extract."""

from pathlib import Path

MODEL = Path(__file__).with_name("model.npz")
