import datetime
import pickle
import zlib
from contextlib import suppress
from functools import cache
from io import BytesIO

import joblib
import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scenemime.errors import InputError
from scenemime.motion.pickles import read_pickle

GRID = np.arange(24.0).reshape(2, 3, 4)
PLAIN = {"text": "né", "none": None, "yes": True, "list": [1, -70000, 2**40, 0.5, (1, 2, 3, 4)], "empty": {}}
ARRAYS = {"c": GRID, "again": GRID, "f": GRID.T.astype(">f4"), "words": np.array(["a", "bc"]), "0d": np.array(7)}
TENSORS = {"tensor": torch.tensor(GRID), "view": torch.tensor(GRID).float()[1, 1:].T, "long": torch.arange(3)}
CONTENT = PLAIN | ARRAYS | TENSORS | {"scalar": np.float32(30), "name": np.str_("male"), 5: np.array(["x", 1], object)}


@cache
def packed():
    joblib.dump(CONTENT, stream := BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    "how", [0, 3, ("gzip", 3), ("bz2", 3), ("xz", 1), ("lzma", 1), "protocol 2", "protocol 4", "protocol 5"], ids=str
)
def test_it_reads_what_joblib_and_pickle_write(how, tmp_path):
    if isinstance(how, str):
        (tmp_path / "a.pkl").write_bytes(pickle.dumps(CONTENT, int(how[-1])))
    else:
        joblib.dump(CONTENT, tmp_path / "a.pkl", compress=how)
    read = read_pickle(tmp_path / "a.pkl")
    assert {key: read[key] for key in PLAIN} == PLAIN
    assert (read["scalar"], read["name"], read["5"]) == (30, "male", ["x", 1])
    for key, array in (ARRAYS | TENSORS).items():
        np.testing.assert_array_equal(read[key], np.asarray(array))


class Call:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


@pytest.mark.parametrize("place", ["top", "object array", "tensor"])
def test_a_call_in_the_file_is_refused_and_not_made(place, tmp_path):
    call = Call(open, (str(tmp_path / "made"), "w"))
    storage = Call(torch.storage._load_from_bytes, (pickle.dumps(call),))
    joblib.dump({"top": call, "object array": np.array([call]), "tensor": storage}[place], tmp_path / "a.pkl")
    with pytest.raises(InputError, match=r"asks for '_?io\.open'"):
        read_pickle(tmp_path / "a.pkl")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "not a pickle"),
        (lambda: packed()[:900], "damaged or cut short"),
        (lambda: zlib.compress(packed())[:500], "damaged or cut short"),
        (lambda: pickle.dumps(datetime.date(2020, 1, 1)), "asks for 'datetime.date'"),
        (lambda: pickle.dumps({(1, 2): 3}), "a key is neither"),
        (lambda: pickle.dumps(np.zeros(1, "i4,i4")), "neither numbers nor text"),
        (lambda: b"\x80\x04\x8e" + (1 << 40).to_bytes(8, "little"), "unpacks to more than"),
        (lambda: zlib.compress(b"\x80\x04" + b"N" * 600_000), "more opcodes"),
        (
            lambda: pickle.dumps(Call(torch._utils._rebuild_tensor_v2, (np.zeros(4), 0, (2, 2), (9, 1)))),
            "outside its storage",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause, tmp_path):
    (tmp_path / "a.pkl").write_bytes(content())
    with pytest.raises(InputError, match=cause):
        read_pickle(tmp_path / "a.pkl")


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(2, 2500), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_file_is_refused_or_gives_only_data(tmp_path, changes):
    content = bytearray(packed())
    for position, byte in changes:
        content[position] = byte
    (tmp_path / "a.pkl").write_bytes(content)
    with suppress(InputError):
        assert not callable(read_pickle(tmp_path / "a.pkl"))
