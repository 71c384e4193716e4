"""What a user chooses about a skill's training. This imports nothing heavy."""

from dataclasses import dataclass

from scenemime.errors import InputError
from scenemime.learn.options import TrainSettings

MAX_PLANS = 5000


@dataclass(frozen=True)
class SkillSettings:
    """One call of `train_skill`."""

    minutes: float | None = None
    """The longest that fine-tuning may take. Finding the stretches and planning come on top."""
    samples: int | None = None
    """Its length; without this or `minutes`, 3 million."""
    start: str = "pretrained"
    """The tracker to fine-tune."""
    style: float = 0.3
    """The share of the reward that is given for style."""
    plans: int = 300
    """The episodes that are planned to practise on, each with its own object and start."""
    seed: int = 0

    def __post_init__(self) -> None:
        TrainSettings("full", self.minutes, style=self.style)  # which checks both
        if not 1 <= self.plans <= MAX_PLANS:
            raise InputError(f"there may be 1 to {MAX_PLANS} plans, not {self.plans}")
        if self.samples is not None and self.samples < 1:
            raise InputError(f"the samples must be at least 1, not {self.samples}")
