"""Crawled text is shown as Python would, so that it cannot drive the terminal."""


def tame(text: str) -> str:
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
