"""Tensors and a JSON record in one safetensors file, which is written atomically and can run no code."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from scenemime.errors import InputError
from scenemime.storage import FORMAT_VERSION, atomic

Tensors = dict[str, Tensor]


def save_checkpoint(path: Path, sections: dict[str, Tensors], record: dict[str, Any]) -> None:
    """Write named sets of tensors."""
    flat = {f"{name}/{key}": value.cpu().clone() for name, part in sections.items() for key, value in part.items()}
    with atomic(path) as draft:
        draft.write_bytes(save(flat, {"format_version": str(FORMAT_VERSION), "record": json.dumps(record)}))


def load_checkpoint(path: Path) -> tuple[dict[str, Tensors], dict[str, Any]]:
    """Read a file of `save_checkpoint`."""
    sections: dict[str, Tensors] = {}
    try:
        with safe_open(path, "pt") as file:
            if int(file.metadata()["format_version"]) > FORMAT_VERSION:
                raise InputError(f"{path}: written by a newer scenemime; upgrade to open it")
            for key in file.keys():  # noqa: SIM118 - it is not a dict
                name, _, rest = key.partition("/")
                sections.setdefault(name, {})[rest] = file.get_tensor(key)
            return sections, json.loads(file.metadata()["record"])
    except (SafetensorError, FileNotFoundError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not readable as scenemime's weights ({error})") from None


def optimiser_tensors(optimiser: torch.optim.Optimizer) -> Tensors:
    """An optimiser's running averages."""
    state = optimiser.state_dict()["state"]
    return {f"{index}.{name}": value for index, values in state.items() for name, value in values.items()}


def restore_optimiser(optimiser: torch.optim.Optimizer, tensors: Tensors) -> None:
    """The inverse of `optimiser_tensors`."""
    state: dict[int, Tensors] = {}
    for key, value in tensors.items():
        index, _, name = key.partition(".")
        state.setdefault(int(index), {})[name] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
