"""Read plain data, NumPy arrays and torch tensors from a pickle or a joblib file, without unpickling it.

The opcodes are followed here. A name in the file is only ever text that is compared with a short list: nothing is
imported, looked up or called, so the file can run no code. Tensors come back as arrays.
"""

import bz2
import gzip
import io
import lzma
import math
import pickletools
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from joblib.compressor import BinaryZlibFile

from scenemime.errors import InputError

MAX_BYTES = 8 << 30
"""Of all that a file unpacks to."""
MAX_EXPANSION, FREE_BYTES = 200, 64 << 20
"""Past `FREE_BYTES`, a file may unpack to this many times its size."""
MAX_OPCODES, FREE_OPCODES = 20_000_000, 500_000
"""Past `FREE_OPCODES`, a file may have one opcode per byte of its size."""
MAX_NESTING = 2
"""Pickles within pickles."""
MAX_KEY_LENGTH = 1000

_UNPACKERS: dict[bytes, Any] = {
    b"\x78": BinaryZlibFile, b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open, b"\x5d\x00": lzma.open,
}  # fmt: skip
_STORAGES = {
    f"torch.{name}Storage": np.dtype(code)
    for name, code in {"Double": "<f8", "Float": "<f4", "Half": "<f2", "Long": "<i8", "Int": "<i4", "Bool": "?"}.items()
}
_WRAPPER = "joblib.numpy_pickle.NumpyArrayWrapper"
_NAMES = {
    *_STORAGES, _WRAPPER, "numpy.ndarray", "numpy.dtype", "numpy.core.multiarray._reconstruct",
    "numpy.core.multiarray.scalar", "numpy.core.numeric._frombuffer", "torch._utils._rebuild_tensor_v2",
    "torch.storage._load_from_bytes", "collections.OrderedDict", "_codecs.encode",
}  # fmt: skip
_LITERALS = {
    "BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "NONE", "SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8",
    "SHORT_BINBYTES", "BINBYTES", "BINBYTES8", "BYTEARRAY8",
}  # fmt: skip
_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, EOFError, OSError, zlib.error)


@dataclass(frozen=True)
class _Name:
    """A class or function that the file names."""

    text: str


@dataclass
class _Unfinished:
    """An array or a dtype whose state is still to come."""

    name: str
    arguments: tuple[Any, ...]
    value: Any = None


@dataclass
class _Budget:
    """What the file may still use."""

    size: int
    opcodes: int

    def spend(self, size: int) -> None:
        self.size -= size
        if self.size < 0 or size < 0:
            raise InputError(
                f"the file is damaged, or unpacks to more than {MAX_BYTES >> 30} GiB or {MAX_EXPANSION} times its size"
            )


def read_pickle(path: Path) -> Any:
    """The file's content: dicts with text keys, lists, tuples, text, bytes, numbers and read-only arrays."""
    size = path.stat().st_size
    budget = _Budget(min(MAX_BYTES, FREE_BYTES + MAX_EXPANSION * size), min(MAX_OPCODES, FREE_OPCODES + size))
    with path.open("rb") as file:
        start = file.peek(8)
        unpack = next((unpack for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), None)
        if not unpack and not start.startswith(b"\x80"):
            raise InputError("not a pickle or a joblib file, or one that is packed with lz4 or torch.save")
        try:
            return _Reader(io.BufferedReader(unpack(file)) if unpack else file, budget).load()
        except (*_DAMAGE, lzma.LZMAError) as error:
            raise InputError(f"the file is damaged or cut short ({str(error)[:100]})") from None
        except MemoryError:
            raise InputError("the file does not fit into memory") from None


class _Reader:
    """A stream of pickles, and of the raw bytes that joblib and torch put between their opcodes."""

    def __init__(self, stream: IO[bytes], budget: _Budget, depth: int = 0) -> None:
        if depth > MAX_NESTING:
            raise InputError(f"the file has more than {MAX_NESTING} levels of pickles within pickles")
        self._stream, self._budget, self._depth = stream, budget, depth

    def read(self, size: int) -> bytes:
        self._budget.spend(size)
        return self._stream.read(size)

    def readline(self) -> bytes:
        return self._stream.readline(200)

    def load(self) -> Any:
        """The next pickle."""
        stack, below, memo = list[Any](), list[list[Any]](), dict[int, Any]()
        for opcode, argument, _ in pickletools.genops(self):  # type: ignore[arg-type]
            self._budget.opcodes -= 1
            if self._budget.opcodes < 0:
                raise InputError(f"the file has more opcodes than {MAX_OPCODES}, or than its size explains")
            match code := opcode.name:
                case _ if code in _LITERALS:
                    stack.append(argument)
                case "MEMOIZE" | "BINPUT" | "LONG_BINPUT":
                    memo[len(memo) if argument is None else argument] = stack[-1]
                case "BINGET" | "LONG_BINGET":
                    found = memo[argument]  # type: ignore[index]
                    stack.append(found.value if isinstance(found, _Unfinished) else found)
                case "MARK":
                    below.append(stack)
                    stack = []
                case "TUPLE" | "APPENDS" | "SETITEMS":
                    items, stack = stack, below.pop()
                    stack.append(tuple(items) if code == "TUPLE" else _filled(stack.pop(), items))
                case "STOP":
                    return stack.pop()
                case _:
                    self._step(code, argument, stack)

    def _step(self, code: str, argument: Any, stack: list[Any]) -> None:
        match code:
            case "PROTO" | "FRAME" | "BINPERSID" | "READONLY_BUFFER":
                pass
            case "NEWTRUE" | "NEWFALSE":
                stack.append(code == "NEWTRUE")
            case "EMPTY_DICT" | "EMPTY_LIST":
                stack.append({} if code == "EMPTY_DICT" else [])
            case _ if code in _TUPLES:
                stack.append(tuple(_taken(stack, _TUPLES[code])))
            case "APPEND" | "SETITEM":
                items = _taken(stack, 1 if code == "APPEND" else 2)
                _filled(stack[-1], items)
            case "GLOBAL" | "STACK_GLOBAL":
                stack.append(_name(argument.split(" ") if argument else _taken(stack, 2)))
            case "REDUCE" | "NEWOBJ":
                name, arguments = _taken(stack, 2)
                stack.append(self._make(name.text, arguments))
            case "BUILD":
                unfinished, state = _taken(stack, 2)
                unfinished.value = self._finish(unfinished.name, unfinished.arguments, state)
                stack.append(unfinished.value)
            case _:
                raise InputError(f"the file uses the pickle opcode {code}, which no file of motions needs")

    def _make(self, name: str, arguments: tuple[Any, ...]) -> Any:
        """What calling `name` would have given."""
        match name.rpartition(".")[2], arguments:
            case "dtype" | "_reconstruct" | "NumpyArrayWrapper", tuple():
                return _Unfinished(name, arguments)
            case "OrderedDict", ():
                return {}
            case "encode", (str(text), "latin1"):
                self._budget.spend(len(text))
                return text.encode("latin1")
            case "scalar", (np.dtype() as dtype, bytes(content)):
                self._budget.spend(len(content))
                return _array(content, dtype, (), False).item() if content else ""
            case "_frombuffer", (content, np.dtype() as dtype, shape, str(order)):
                return _array(content, dtype, shape, order == "F")
            case "_load_from_bytes", (bytes(content),):
                return _Reader(io.BytesIO(content), self._budget, self._depth + 1)._storage()
            case "_rebuild_tensor_v2", (np.ndarray() as storage, int(offset), shape, strides, *_):
                return _tensor(storage, offset, _sizes(shape), _sizes(strides))
        raise ValueError(f"{name} has unexpected arguments")

    def _finish(self, name: str, arguments: tuple[Any, ...], state: Any) -> Any:
        if name == "numpy.dtype":
            if not re.fullmatch(r"[<>|=][biufSUO]\d{1,6}", code := "".join([state[1][:9], arguments[0][:9]])):
                raise InputError(f"the file holds an array of the type {code!r}, which is neither numbers nor text")
            return np.dtype("O" if code[1] == "O" else code)
        if name != _WRAPPER:
            _, shape, dtype, fortran, content = state
            return content if dtype.hasobject else _array(content, dtype, shape, fortran is True)
        dtype, shape = state["dtype"], _sizes(state["shape"])
        if dtype.hasobject:
            return _Reader(self._stream, self._budget, self._depth + 1).load()
        if state.get("numpy_array_alignment_bytes") is not None:
            self.read(self.read(1)[0])
        return _array(self.read(math.prod(shape) * dtype.itemsize), dtype, shape, state["order"] == "F")

    def _storage(self) -> np.ndarray:
        """The one storage in torch's older format: five pickles, a count, then the values."""
        _, _, _, (_, kind, *_), _ = (self.load() for _ in range(5))
        dtype, count = _STORAGES[kind.text], int.from_bytes(self.read(8), "little")
        return _array(self.read(count * dtype.itemsize), dtype, (count,), False)


def _name(parts: list[str]) -> _Name:
    text = ".".join(part[:100] for part in parts).replace("numpy._core.", "numpy.core.")
    if text not in _NAMES:
        raise InputError(f"the file asks for {text!r}; only plain data, arrays and tensors are read from a pickle")
    return _Name(text)


def _taken(stack: list[Any], count: int) -> list[Any]:
    return [stack.pop() for _ in range(count)][::-1]


def _filled(container: Any, items: list[Any]) -> Any:
    """Keys become text, so that none can be slow to hash."""
    if isinstance(container, list):
        container += items
    elif isinstance(container, dict) and all(map(_is_key, items[::2])):
        container.update(zip(map(str, items[::2]), items[1::2], strict=True))
    else:
        raise ValueError("a key is neither short text nor a whole number")
    return container


def _is_key(key: Any) -> bool:
    return isinstance(key, int) or (isinstance(key, str) and len(key) <= MAX_KEY_LENGTH)


def _sizes(values: Any) -> tuple[int, ...]:
    if type(values) is not tuple or len(values) > 8 or not all(type(n) is int and 0 <= n < MAX_BYTES for n in values):
        raise ValueError("an array has an impossible shape")
    return values


def _array(content: Any, dtype: Any, shape: Any, fortran: bool) -> np.ndarray:
    if not isinstance(content, bytes | bytearray) or not isinstance(dtype, np.dtype) or dtype.hasobject:
        raise ValueError("an array has no values")
    return np.frombuffer(content, dtype).reshape(_sizes(shape), order="F" if fortran else "C")


def _tensor(storage: np.ndarray, offset: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> np.ndarray:
    last = offset + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    if not math.prod(shape):
        return np.zeros(shape, storage.dtype)
    if storage.ndim != 1 or not 0 <= offset <= last < len(storage) or math.prod(shape) > len(storage):
        raise ValueError("a tensor reaches outside its storage")
    steps = [stride * storage.itemsize for stride in strides]
    return np.ndarray(shape, storage.dtype, storage, offset * storage.itemsize, steps)
