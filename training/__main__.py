"""Train the main-text model on a folder of public pages, and replace the one that ships."""

import argparse
from pathlib import Path

import numpy as np

from crawlsift.algorithms.main_text import MODEL
from training.corpus import read_pages
from training.examples import examples_of
from training.fit import fit

parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds pages/ and gold/")
parser.add_argument("--to", type=Path, default=MODEL, help="where to write the model")
arguments = parser.parse_args()

examples = [example for page in read_pages(arguments.data) for example in examples_of(page)]
np.savez_compressed(arguments.to, allow_pickle=False, **fit(examples))
print(f"Wrote {arguments.to}, from {len(examples)} examples")
