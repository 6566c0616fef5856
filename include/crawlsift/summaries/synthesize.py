"""A dry run of a synthesis."""

from tabulate import tabulate

from crawlsift.releases.profile import BYTES_PER_TOKEN
from crawlsift.stages.synthesize.ask import Estimate


def estimated(estimate: Estimate) -> str:
    rows = [
        ("Documents", estimate.documents),
        ("Pieces", estimate.pieces),
        ("Answers in the store", estimate.stored),
        ("Tokens that those took", estimate.stored_tokens),
        ("Requests to send", estimate.requests),
        ("Tokens of their prompts, about", estimate.prompt_tokens),
        ("Tokens of their answers, about", estimate.answer_tokens),
        ("Tokens of their answers, at most", estimate.most_answer_tokens),
        ("A budget for it all, about", estimate.budget),
    ]
    basis = f"A token is taken as {BYTES_PER_TOKEN} bytes, and an answer as long as its piece."
    return f"{tabulate(rows, intfmt=',', tablefmt='plain')}\n\nNothing was sent. {basis}"
