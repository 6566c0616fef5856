"""A fastText classifier, loaded once per process."""

from functools import cache

from crawlsift.errors import CrawlsiftError
from crawlsift.storage.sources import model_file

_PREFIX = "__label__"


class FastTextModel:
    """Labels come and go without fastText's prefix."""

    def __init__(self, address: str) -> None:
        import fasttext

        try:
            self._model = fasttext.load_model(str(model_file(address).path))
            self._model.predict("")  # Word vectors load too, and only fail here.
        except (ValueError, MemoryError) as error:
            raise CrawlsiftError(f"{address} is not a fastText classifier: {error}") from error
        self.labels: list[str] = [label.removeprefix(_PREFIX) for label in self._model.labels]

    def predict(self, text: str, top: int = -1) -> dict[str, float]:
        """The probability of the `top` likeliest labels, or of all, the likeliest first."""
        labels, probabilities = self._model.predict(text.replace("\n", " "), k=top)
        # fastText adds a little to every probability, so that its logarithm is finite.
        return {
            label.removeprefix(_PREFIX): min(float(probability), 1.0)
            for label, probability in zip(labels, probabilities, strict=True)
        }


@cache
def load_fasttext(address: str) -> FastTextModel:
    return FastTextModel(address)
