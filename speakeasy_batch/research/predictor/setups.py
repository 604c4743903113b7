"""What the experiment can vary. The defaults are the shipped predictor's choices."""

from dataclasses import asdict, dataclass, replace

from speakeasy_batch.models.predictor.networks import HIDDEN
from speakeasy_batch.models.predictor.options import EPOCHS
from speakeasy_batch.models.predictor.table import WIDTH

VECTOR_MODELS = ("continuous", "adversarial")


@dataclass(frozen=True)
class Setup:
    seed: int = 0  # of the split, the vectors and the models
    corpus: str = "tatoeba"
    scale: int = 1  # of the training text

    space: str = "word2vec"
    width: int = WIDTH
    whitened: bool = True

    hidden: int = HIDDEN
    epochs: int = EPOCHS
    flat: bool = False
    short_softmax: bool = False  # one pass over a third of the sentences, as in the author's code

    large_test: bool = False

    def of_text(self) -> "Setup":
        """Without what makes no difference to the sentences, so that set-ups share them."""
        return Setup(self.seed, self.corpus, self.scale)

    def of_table(self) -> "Setup":
        """Likewise for the vectors."""
        return replace(self.of_text(), space=self.space, width=self.width, whitened=self.whitened)

    def of_model(self, model: str) -> "Setup":
        """Likewise for a model."""
        if model in VECTOR_MODELS:
            return replace(self, large_test=False, flat=False, short_softmax=False)
        return replace(self, large_test=False, epochs=1 if self.short_softmax else self.epochs)

    def name(self, kind: str) -> str:
        """For a file: the kind of thing in it, and what differs from the defaults."""
        defaults = asdict(Setup())
        return ",".join([kind, *(f"{key}={value}" for key, value in asdict(self).items() if value != defaults[key])])
