"""Spread a network's work over cores and ranks by rows.

torch's own threads meet after every operation, so one that loses its core to another process holds up the rest hundreds
of times a batch. Here each thread takes its rows through the whole network, and they meet once.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch
from torch import Tensor

from scenemime.learn import ranks
from scenemime.sim.threads import by_rows

T = TypeVar("T")
_MIN_ROWS = 256


@contextmanager
def own_threads() -> Iterator[None]:
    """Within this, torch keeps to one thread, and `in_shards` uses the cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def in_shards(work: Callable[[slice], T], rows: int, device: torch.device) -> list[T]:
    """`work` on consecutive slices of `rows` rows. It sets autocast itself, as that belongs to a thread."""
    if device.type != "cpu" or torch.get_num_threads() > 1:
        return [work(slice(0, rows))]
    recording = torch.is_grad_enabled()

    def shard(part: slice) -> T:
        if torch.get_num_threads() > 1:  # a thread keeps the number that it first saw
            torch.set_num_threads(1)
        with torch.set_grad_enabled(recording):
            return work(part)

    return by_rows(shard, rows, _MIN_ROWS)


def set_gradients(loss: Callable[[slice], tuple[Tensor, Tensor]], rows: int, parameters: Iterable[Tensor]) -> Tensor:
    """Give parameters the gradient of a mean over the rows of all ranks.

    `loss` returns that mean for some rows, and a vector of figures, whose mean is returned in turn.
    """
    learned = [parameter for parameter in parameters if parameter.requires_grad]

    def differentiate(part: slice) -> Tensor:
        (value, figures), share = loss(part), (part.stop - part.start) / rows
        gradients = torch.autograd.grad(share * value, learned, materialize_grads=True)
        return torch.cat([*(gradient.flatten() for gradient in gradients), share * figures.detach()])

    total, *others = in_shards(differentiate, rows, learned[0].device)
    for other in others:
        total += other
    sizes = [parameter.numel() for parameter in learned]
    *gradients, figures = ranks.mean(total).split([*sizes, len(total) - sum(sizes)])
    for parameter, gradient in zip(learned, gradients, strict=True):
        parameter.grad = gradient.view_as(parameter)
    return figures.clone()
