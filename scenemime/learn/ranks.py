"""What the processes of one training tell each other. Without torchrun there is one rank, and nothing is sent.

All ranks must make the same calls in the same order. They send tensors and JSON, never pickles.
"""

import importlib
import json
import os
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from scenemime.errors import ScenemimeError

T = TypeVar("T")


class LostRankError(ScenemimeError):
    """Another rank has ended. torchrun then starts all again."""


def rank() -> int:
    """This process's number, from 0."""
    return dist.get_rank() if dist.is_initialized() else 0


def count() -> int:
    """How many train together."""
    return dist.get_world_size() if dist.is_initialized() else 1


def first() -> bool:
    """Whether this is the rank that writes and reports."""
    return rank() == 0


@contextmanager
def joined(address: str = "env://") -> Iterator[None]:
    """Under torchrun, meet the other ranks and take one of this machine's GPUs."""
    if dist.is_initialized() or not dist.is_torchelastic_launched():
        yield
        return
    # The optimiser imports this later, and it would then keep the group as a default argument. A group that is kept
    # has threads at exit, which can abort the process and so make torchrun restart a finished training.
    importlib.import_module("torch.distributed.nn")
    backend = "gloo"
    if gpus := torch.cuda.device_count():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
        if gpus >= int(os.environ["LOCAL_WORLD_SIZE"]):  # NCCL cannot have two ranks on one GPU
            backend = "cpu:gloo,cuda:nccl"
    with _talking():
        store, own, size = next(dist.rendezvous(address, int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])))
        dist.init_process_group(backend, store=unused_part(store, own, size), rank=own, world_size=size)
    yield
    dist.destroy_process_group()


def unused_part(store: dist.Store, own: int, size: int) -> dist.Store:
    """A part of the store that no earlier attempt has written, where ranks would find the addresses of dead ones.

    torchrun keeps its store over restarts, and each machine counts those for itself. So every rank asks under a new
    name, and the first answers whatever it finds until all have taken its own name as their prefix.
    """
    name = uuid.uuid4().hex
    if own:
        store.set(f"asks/{own}", name)
        name = store.get(f"answers/{name}").decode()
        store.add(f"takers/{name}", 1)
    while not own and store.add(f"takers/{name}", 0) < size - 1:
        for other in range(1, size):
            store.set(f"answers/{store.get(f'asks/{other}').decode()}", name)
        time.sleep(0.05)
    return dist.PrefixStore(name, store)


def mean(values: Tensor) -> Tensor:
    """The mean over ranks, in place. Each gets the same bits."""
    if count() > 1:
        with _talking():
            dist.all_reduce(values)
        values /= count()
    return values


def moments(values: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and variance over the rows of all ranks, which have equally many."""
    centre = mean(values.mean(0))
    return centre, mean((values - centre).square().mean(0))


def bytes_of(source: int, content: bytes) -> bytes:
    """What one rank gives; the others' `content` is ignored."""
    if count() == 1:
        return content
    with _talking():
        dist.broadcast(size := torch.tensor([len(content)]), source)
        buffer = bytearray(content if rank() == source else int(size))
        dist.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), source)
    return bytes(buffer)


def of_first(value: Any) -> Any:
    """The first rank's value, through JSON."""
    return json.loads(bytes_of(0, json.dumps(value).encode()))


def of_all(value: Any) -> list[Any]:
    """Every rank's value, through JSON."""
    content = json.dumps(value).encode()
    return [json.loads(bytes_of(source, content)) for source in range(count())]


def shared_out(work: Callable[[Sequence[T]], list[Any]], items: Sequence[T]) -> list[Any]:
    """`work(items)`, of which each rank does a consecutive part. Its results go through JSON."""
    own = items[rank() * len(items) // count() : (rank() + 1) * len(items) // count()]
    return [result for part in of_all(work(own) if own else []) for result in part]


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise LostRankError(f"another rank has stopped or cannot be reached ({str(error).splitlines()[0]})") from None
