"""Does a trained classifier judge the words, and not the length, language or formatting?

    python classifier.py DATA

Both models learn Wikipedia against web text. The plain one is trained as DCLM's was, on the texts
as they are, and shows what each check finds when there is something to find. Every text that is
scored here was kept out of training.
"""

import gzip
import json
import random
import re
import zlib
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import fasttext
import numpy as np
import pyarrow as pa
from opencc import OpenCC
from tldextract import TLDExtract

import crawlsift
from crawlsift.documents import DOCUMENTS
from crawlsift.steps.classifier import Quality
from crawlsift.summaries.train import trained
from measuring import arguments, median_cpu, show

PROSE, LISTINGS = ("article", "documentation"), ("listing", "collection")
split_host = TLDExtract(suffix_list_urls=(), cache_dir=None)


def halves(data, name):
    """Rows to train on and rows to test on, apart by domain."""
    sides = [], []
    with gzip.open(Path(data, f"{name}.jsonl.gz")) as lines:
        for row in map(json.loads, lines):
            source = split_host(row.get("url", "")).top_domain_under_public_suffix or row["text"]
            if len(row["text"] or "") > 300:
                sides[zlib.crc32(source.encode()) % 2].append(row)
    return sides


def texts(rows, kinds=None):
    return [row["text"] for row in rows if not kinds or row["page_type"] in kinds]


def train(folder, good, crawl):
    for name, rows in (("good", good), ("crawl", crawl)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return crawlsift.train_classifier(
        folder / "good.jsonl", folder / "store", crawl=folder / "crawl.jsonl", workers=1
    )


def train_plainly(folder, good, crawl):
    sides = (("hq", good), ("cc", crawl))
    lines = [f"__label__{name} {' '.join(t.split())}\n" for name, s in sides for t in texts(s)]
    random.Random(0).shuffle(lines)
    (folder / "plain.txt").write_text("".join(lines))
    settings = {"wordNgrams": 2, "dim": 16, "epoch": 25, "lr": 0.5, "thread": 1, "verbose": 0}
    model = fasttext.train_supervised(str(folder / "plain.txt"), **settings)
    model.save_model(str(folder / "plain.bin"))
    return str(folder / "plain.bin")


def scorer(model):
    step = Quality(model=model, languages="all")

    def score(texts):
        batch = pa.RecordBatch.from_pylist(
            [{"text": t, "language": "en"} for t in texts], DOCUMENTS
        )
        return np.array(step(batch).columns["quality_score"])

    return score


def outranks(one, other):
    """The chance that a text of the first kind scores above one of the second."""
    return (np.sign(one[:, None] - other).mean() + 1) / 2


def dressed(text):
    text = re.sub(r"(?<=\w)([-,.])(?=\w)", r" @\1@ ", text)
    text = re.sub(r"(?<!@)([^\w\s@])(?!@)", r" \1 ", text)
    return "= " + text.replace("\n", " = \n \n ", 1)


def stripped(text):
    text = re.sub(r" @(.)@ ", r"\1", re.sub(r"<unk> ?|= ", "", text))
    return re.sub(r" ([,.;:)'])", r"\1", text).replace("( ", "(")


def keywords(text):
    """Spam on the text's subject."""
    words = re.findall(r"[\u4e00-\u9fff]{2}|\w{5,}", text)
    return ", ".join(random.Random(0).choices(words, k=300))


def middle(text):
    return text[len(text) // 4 : -len(text) // 4]


def show_changes(scorers, changes):
    rows = []
    for name, before, change in changes:
        rows.append([name, len(before)])
        for score in scorers.values():
            old, new = score(before), score([change(text) for text in before])
            rows[-1] += [f"{np.abs(new - old).mean():.3f}", f"{outranks(new, old):.2f}"]
    heading = [f"{name}: {what}" for name in scorers for what in ("moved by", "outranks original")]
    show("Changes that should not matter", ["Change", "Texts", *heading], rows)


def show_rankings(scorers, pairs):
    rows = [
        [name, *(f"{outranks(score(better), score(worse)):.2f}" for score in scorers.values())]
        for name, better, worse in pairs
    ]
    show("How often the first outranks the second", ["Pair", *scorers], rows)


def main(data, folder):
    names = ("text/wikipedia-en", "text/wikipedia-zh", "text/web-en", "text/web-zh", "gold/wcxb")
    learnt, unseen = zip(*(halves(data, name) for name in names), strict=True)
    wiki_en, wiki_zh, web_en, web_zh, pages = map(texts, unseen)
    good, crawl = learnt[0] + learnt[1], learnt[2] + learnt[3]
    ours = train(folder, good, crawl)
    print(trained(ours))
    scorers = {"ours": scorer(ours.address), "plain": scorer(train_plainly(folder, good, crawl))}

    known = {word for text in texts(learnt[0]) for word in re.findall(r"\w+", text.lower())}

    def with_unk(text):
        return re.sub(r"[A-Za-z]+", lambda m: m[0] if m[0].lower() in known else "<unk>", text)

    everything = wiki_en + wiki_zh + web_en + web_zh
    changes = [
        ("Web text in WikiText's formatting", web_en, dressed),
        ("The same, with rare words as <unk>", web_en, lambda text: with_unk(dressed(text))),
        ("WikiText without its formatting", wiki_en, stripped),
        ("Chinese web text in Traditional", web_zh, OpenCC("s2t").convert),
        ("Chinese Wikipedia in Simplified", wiki_zh, OpenCC("t2s").convert),
        ("Chinese Wikipedia, a clause a line", wiki_zh, lambda text: text.replace("，", "\n")),
        ("A mask on each line", everything, lambda text: text.replace("\n", " [EMAIL]\n")),
        ("Cut to its middle half", everything, middle),
        ("Four times as long", everything, lambda text: "\n".join([text] * 4)),
    ]
    show_changes(scorers, changes)

    # What the user gives as good text decides what quality means.
    articles = [row for row in learnt[4] if row["page_type"] in PROSE]
    others = [row for row in learnt[4] if row["page_type"] not in PROSE]
    scorers["ours, with web pages"] = scorer(train(folder, good + articles, crawl + others).address)
    prose = texts(unseen[4], PROSE)
    pairs = [
        ("Wikipedia, web text (English)", [*map(stripped, wiki_en)], web_en),
        ("Wikipedia, web text (Chinese)", wiki_zh, web_zh),
        ("Web prose, listings", prose, texts(unseen[4], LISTINGS)),
        ("Web prose, product pages", prose, texts(unseen[4], ["product"])),
        ("Web prose, keywords of shops", prose, [*map(keywords, texts(unseen[4], LISTINGS))]),
        ("Web prose, keywords of Wikipedia", prose, [*map(keywords, wiki_en)]),
        ("Chinese Wikipedia, its keywords", wiki_zh, [*map(keywords, wiki_zh)]),
    ]
    show_rankings(scorers, pairs)

    def speed(name, some):
        seconds = (median_cpu(partial(scorers[model], some)) for model in ("ours", "plain"))
        size = sum(len(text.encode()) for text in some) // len(some)
        return [name, size, *(f"{1e3 * each / len(some):.2f}" for each in seconds)]

    rows = [speed("web-en", web_en), speed("web-zh", web_zh), speed("wcxb", pages)]
    show("Milliseconds of CPU a document", ["Texts", "Mean bytes", "ours", "plain"], rows)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(**arguments(__doc__, "data"), folder=Path(scratch))
