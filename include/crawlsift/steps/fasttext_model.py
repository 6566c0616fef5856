"""A fastText classifier, loaded once per process."""

from functools import cache

from crawlsift.errors import CrawlsiftError
from crawlsift.storage import web
from crawlsift.storage.sources import ModelFile, model_file

LABEL_PREFIX = "__label__"


class FastTextModel:
    """Labels come and go without fastText's prefix."""

    def __init__(self, file: ModelFile) -> None:
        import fasttext

        self._model = fasttext.load_model(str(file.path))
        self._model.predict("")  # Word vectors load too, and only fail here.
        self.labels: list[str] = [label.removeprefix(LABEL_PREFIX) for label in self._model.labels]

    def predict(self, text: str, top: int = -1) -> dict[str, float]:
        """The probability of the `top` likeliest labels, or of all, the likeliest first."""
        labels, probabilities = self._model.predict(text.replace("\n", " "), k=top)
        # fastText adds a little to every probability, so that its logarithm is finite.
        return {
            label.removeprefix(LABEL_PREFIX): min(probability, 1.0)
            for label, probability in zip(labels, probabilities.tolist(), strict=True)
        }


_load = cache(FastTextModel)


def load_fasttext(address: str) -> FastTextModel:
    """The model that is at the address now, even if another was there before."""
    try:
        return _load(model_file(address))
    except (ValueError, MemoryError) as error:
        name = web.public(address)
        raise CrawlsiftError(f"{name} is not a fastText classifier: {error}") from error
