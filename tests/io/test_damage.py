"""One flipped bit, anywhere in a stored file, gives an error or changes nothing."""

from dataclasses import asdict

import numpy as np
import pytest

import contactlib as cl
from contactlib.io.tensors import read_arrays, write_arrays


def check_flips(path, read, places=None):
    content, expected, outcomes = path.read_bytes(), read(path), set()
    places = places or range(len(content))
    for place in places:
        for bit in range(8) if len(places) < 600 else [place % 8]:
            path.write_bytes(content[:place] + bytes([content[place] ^ 1 << bit]) + content[place + 1 :])
            try:
                np.testing.assert_equal(read(path), expected, err_msg=f"byte {place}, bit {bit}")
            except cl.ContactlibError as error:
                outcomes.add(str(error))
    assert any("checksum" in message for message in outcomes)


def read_fields(path):
    return asdict(cl.read_prediction(path))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("compress", [False, True])
def test_contacts(tmp_path, compress):
    prediction = cl.Prediction("MKV", np.arange(9.0).reshape(3, 3), advice="none", name="a", model="b")
    cl.write_npz(prediction, tmp_path / "contacts.npz", compress)
    check_flips(tmp_path / "contacts.npz", read_fields)


@pytest.mark.filterwarnings("ignore")
def test_the_shape_of_a_large_array(tmp_path):
    cl.write_npz(cl.Prediction("MKV", np.eye(3), torsions=np.ones((3, 2, 900))), path := tmp_path / "contacts.npz")
    start = path.read_bytes().index(b"(3, 2, 900)")
    check_flips(path, read_fields, range(start, start + 11))


def test_arrays_and_their_settings(tmp_path):
    def read(path):
        arrays, settings = read_arrays(path)
        return {name: (array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()}, settings

    arrays = {"a": np.arange(6, dtype=np.int32).reshape(2, 3), "empty": np.ones((0, 2), np.float16), "z": np.array(1.5)}
    write_arrays(tmp_path / "model", arrays, {"width": 64, "rate": 0.25, "history": {1: (0.5, float("nan"))}})
    check_flips(tmp_path / "model", read)
