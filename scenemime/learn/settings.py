"""Settings of networks and training, and the two presets."""

from dataclasses import dataclass, field, replace
from typing import Literal


@dataclass(frozen=True)
class TransformerSettings:
    """A pre-norm encoder over four tokens: the humanoid, its target, the heights, and a learned read-out."""

    width: int = 160
    depth: int = 1
    heads: int = 4
    feed_forward: int = 512


@dataclass(frozen=True)
class NetworkSettings:
    """The shape of an actor and its critic."""

    actor: tuple[int, ...] | TransformerSettings = (512, 256)
    """The hidden sizes of an MLP, or a Transformer."""
    critic: tuple[int, ...] = (256, 256)
    height_code: int = 32
    """An MLP squeezes the height map to this many numbers first; with 0 it does not see the heights."""


@dataclass(frozen=True)
class PpoSettings:
    """One iteration collects `envs * horizon` samples. Pairs give the value at the start and the end of a phase."""

    envs: int = 512
    horizon: int = 24
    epochs: int = 2
    minibatch: int = 2048
    gamma: float = 0.97
    lam: float = 0.9
    clip: float = 0.2
    kl: tuple[float, float] = (0.04, 0.01)
    """The change of policy per iteration that the actor's learning rate is steered to."""
    noise: tuple[float, float] = (0.4, 0.17)
    """The standard deviation of actions."""
    critic_rate: float = 5e-4


@dataclass(frozen=True)
class StyleSettings:
    """The adversarial style reward (AMP)."""

    weight: float = 0.0
    """Its share of the reward; 0 switches it off."""
    frames: int = 4
    hidden: tuple[int, ...] = (256, 128)
    gradient_penalty: float = 5.0


@dataclass(frozen=True)
class CurriculumSettings:
    """How evaluations steer which clips are practised. The symbols are the paper's."""

    difficulty_rate: float = 0.4
    """Beta: the weight of the newest failure in a clip's difficulty."""
    learnability_rate: float = 0.3
    """The weight of the newest change of return in a clip's learnability."""
    between_groups: float | None = 1.0
    """Tau inter. With None, each group gets effort in proportion to its size."""
    within_group: float = 1.5
    """Tau intra. With 0, the clips of a group are drawn alike."""
    stagnation_threshold: float = 0.1
    """Epsilon u: a clip whose return grows less than this per evaluation is stagnating."""
    stagnation_penalty: float = 0.05
    """Lambda u. With 0, learnability is ignored."""
    uniform_share: float = 0.05


@dataclass(frozen=True)
class DistillationSettings:
    """How the student's loss moves from its teachers to its own experience."""

    warm_up: float = 0.2
    """The share of the phase in which it learns from the teachers alone."""
    weight: tuple[float, float] = (0.05, 0.005)
    """Of the KL divergence beside the PPO loss, after the warm-up."""
    rate: float = 1e-3
    """The learning rate while there is no PPO loss."""
    ppo: bool = True
    routing: Literal["outcome", "imitation", "interaction", "random", "average"] = "outcome"
    """Who teaches each clip: by the imitation expert's outcome, one expert only, at random, or their mean action."""


@dataclass(frozen=True)
class PhaseSettings:
    """The training of one network."""

    network: NetworkSettings = field(default_factory=NetworkSettings)
    ppo: PpoSettings = field(default_factory=PpoSettings)
    threshold: float = 0.5
    """An episode fails when the mean joint distance passes this, in metres."""
    style: StyleSettings = field(default_factory=StyleSettings)
    curriculum: CurriculumSettings = field(default_factory=CurriculumSettings)
    share: float = 1.0
    """Of the whole training time."""
    samples: int | None = None
    """The phase's length when no time is given; by default it grows with the number of clips."""
    pace: int = 3_000_000
    """The default length for one clip. It grows with the root of their number."""
    good_enough_mm: float = 20.0
    """The phase stops early once every clip is completed with a global MPJPE under this."""


@dataclass(frozen=True)
class Preset:
    """The phases of the full recipe."""

    imitation: PhaseSettings
    interaction: PhaseSettings
    student: PhaseSettings
    distillation: DistillationSettings = field(default_factory=DistillationSettings)
    chain_experts: bool = True
    """Start the interaction expert from the imitation expert, rather than from nothing."""

    def with_style(self, weight: float) -> "Preset":
        """The same, with this share of both experts' reward given for style."""
        imitation, interaction = (
            replace(phase, style=replace(phase.style, weight=weight)) for phase in (self.imitation, self.interaction)
        )
        return replace(self, imitation=imitation, interaction=interaction)


CPU = Preset(
    imitation=PhaseSettings(NetworkSettings(height_code=0), threshold=0.25, share=0.18),
    interaction=PhaseSettings(ppo=PpoSettings(noise=(0.35, 0.17)), share=0.5),
    student=PhaseSettings(
        NetworkSettings(TransformerSettings()), PpoSettings(kl=(0.02, 0.008), noise=(0.25, 0.17)), share=0.32
    ),
)

_FEW_CLIPS = PpoSettings(envs=256, horizon=16, epochs=3, minibatch=1024, gamma=0.96, kl=(0.04, 0.015))
SCRATCH = PhaseSettings(NetworkSettings((256, 128), (256, 128)), _FEW_CLIPS, threshold=0.25)
"""One small MLP, learned from nothing in its scenes."""
FINETUNE = PhaseSettings(
    ppo=replace(_FEW_CLIPS, epochs=2, kl=(0.02, 0.01), noise=(0.22, 0.17)), threshold=0.3, good_enough_mm=25.0
)
"""Further training of a policy, which keeps its own network."""
MANY_CLIPS = 100
FINETUNE_MANY = PhaseSettings(
    ppo=PpoSettings(envs=768, gamma=0.98, kl=(0.025, 0.005), noise=(0.27, 0.15)),
    curriculum=CurriculumSettings(within_group=2.0),
)
"""The same on `MANY_CLIPS` or more, where larger batches and a longer view pay."""

ROBOT = PhaseSettings(
    NetworkSettings((256, 256), (256, 256), height_code=0),
    PpoSettings(gamma=0.98, lam=0.92, kl=(0.04, 0.01), noise=(0.6, 0.2)),
    threshold=0.35,
    pace=10_000_000,
    good_enough_mm=30.0,
)
"""A robot's MLP, learned under randomisation."""

_PAPER_MLP, _PAPER_CRITIC = (2048, 1024, 1024, 512), (1024, 512)
_PAPER_PHASE = PhaseSettings(
    NetworkSettings(_PAPER_MLP, _PAPER_CRITIC, height_code=400),
    PpoSettings(envs=512, horizon=32, epochs=6, minibatch=16384, gamma=0.99, lam=0.95, critic_rate=1e-4),
    style=StyleSettings(frames=10, hidden=(1024, 512)),
    curriculum=CurriculumSettings(between_groups=None, within_group=0.0, stagnation_penalty=0.0),
    share=0.38,
    samples=246_000_000,
)
PAPER = Preset(
    imitation=replace(_PAPER_PHASE, network=replace(_PAPER_PHASE.network, height_code=0), threshold=0.25),
    interaction=_PAPER_PHASE,
    student=replace(
        _PAPER_PHASE,
        network=replace(_PAPER_PHASE.network, actor=TransformerSettings(512, 4, 4, 2048)),
        ppo=replace(_PAPER_PHASE.ppo, envs=1024, minibatch=4096),
        curriculum=CurriculumSettings(0.05, 0.1, 1.0, 1.0, 0.1, 1.0, 0.05),
        share=0.24,
        samples=147_000_000,
    ),
    distillation=DistillationSettings(rate=1e-4),
    chain_experts=False,
)
PRESETS = {"cpu": CPU, "paper": PAPER}
