import numpy as np
import pytest
import torch
from torch import nn

from scenemime.learn.networks import Agent, EncoderLayer, Normaliser
from scenemime.learn.ppo import advantages, clipped_loss, divergence, steered_rate
from scenemime.learn.settings import CPU, PAPER, TransformerSettings
from scenemime.tasks.observations import HEIGHTS, OBSERVATIONS


def test_advantages_by_hand():
    # Three humanoids: the first goes on, the second fails at step 0, the third is cut short there.
    rewards, values = torch.ones(2, 3), torch.tensor([[2.0] * 3, [4.0] * 3, [8.0] * 3])
    failed, ended = torch.tensor([[0, 1, 0], [0, 0, 0]]).bool(), torch.tensor([[0, 1, 1], [0, 0, 0]]).bool()
    wanted = [[(1 + 0.5 * 4 - 2) + 0.25 * 1, 1 - 2, 1 + 0.5 * 2 - 2], [1 + 0.5 * 8 - 4] * 3]
    assert advantages(rewards, values, failed, ended, gamma=0.5, lam=0.5).tolist() == wanted


def test_the_surrogate_gains_nothing_past_the_clip():
    ratio = torch.tensor([1.5, 1.5, 0.5, 1.1], requires_grad=True)
    loss = clipped_loss(ratio, torch.tensor([1.0, -1.0, -1.0, 2.0]), 0.2)
    loss.backward()
    assert loss.item() == pytest.approx(-(1.2 - 1.5 - 0.8 + 2.2) / 4)
    assert ratio.grad.tolist() == [0, 0.25, 0, -0.5]


def test_the_divergence_is_torchs():
    a, b = torch.randn(2, 5, 3)
    wanted = torch.distributions.kl_divergence(torch.distributions.Normal(a, 0.3), torch.distributions.Normal(b, 0.3))
    assert divergence(a, b, 0.3).item() == pytest.approx(wanted.sum(1).mean().item())


def test_the_rate_is_steered_towards_the_wanted_change():
    assert steered_rate(1e-4, 0.08, 0.04) < steered_rate(1e-4, 0.04, 0.04) == 1e-4 < steered_rate(1e-4, 0.01, 0.04)


def test_the_normaliser_pools_its_batches():
    values, normaliser = 3 + 2 * torch.randn(100, 4), Normaliser(4)
    for batch in values.split(30):
        normaliser.update(batch)
    torch.testing.assert_close((normaliser.mean, normaliser.variance), (values.mean(0), values.var(0, correction=0)))


def test_our_encoder_layer_is_torchs():
    ours = EncoderLayer(TransformerSettings(width=16, heads=4, feed_forward=24))
    theirs = nn.TransformerEncoderLayer(16, 4, 24, dropout=0, activation=nn.SiLU(), norm_first=True)
    projections = ours.query, ours.key, ours.value
    theirs.self_attn.in_proj_weight.data = torch.cat([linear.weight for linear in projections])
    theirs.self_attn.in_proj_bias.data = torch.cat([linear.bias for linear in projections])
    theirs.self_attn.out_proj, theirs.linear1, theirs.linear2 = ours.mix, ours.feed_forward[0][0], ours.feed_forward[1]
    tokens = torch.randn(4, 3, 16)
    torch.testing.assert_close(ours(tokens, 4), theirs(tokens))
    torch.testing.assert_close(ours(tokens, 1), theirs(tokens)[:1])


@pytest.mark.parametrize("preset", [CPU, PAPER], ids=["cpu", "paper"])
@pytest.mark.parametrize(("phase", "sees"), [("imitation", False), ("interaction", True), ("student", True)])
def test_only_the_imitation_expert_is_blind_to_heights(preset, phase, sees):
    agent = Agent(getattr(preset, phase).network)
    for weight in agent.parameters():
        nn.init.normal_(weight, std=0.1)
    observations = np.zeros((2, OBSERVATIONS), np.float32)
    observations[1, -HEIGHTS:] = 0.5
    assert (np.abs(np.diff(agent.act(observations), axis=0)).max() > 1e-5) == sees
