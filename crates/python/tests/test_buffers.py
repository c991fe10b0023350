import ctypes

import numpy as np
import pytest

import sealwright
from sealwright import Records

OBJECTS = {
    "scalar": lambda: np.array("a", object),
    "field": lambda: np.zeros(4, [("id", "i8"), ("name", object)]),
    "ctypes": lambda: (ctypes.py_object * 2)("a", "b"),
}


@pytest.mark.parametrize("kind", OBJECTS)
def test_the_addresses_of_objects_are_not_encrypted(keyring, kind):
    with pytest.raises(TypeError, match="objects"):
        Records.randomized(keyring, "purpose").encrypt(OBJECTS[kind]())


def test_the_name_of_a_field_is_no_type_code(keyring):
    records, data = Records.randomized(keyring, "purpose"), np.ones(4, [("O", "i8"), ("OK", "?")])
    assert records.decrypt(records.encrypt(data)) == data.tobytes()


def test_the_addresses_of_objects_are_not_overwritten(keyring):
    with sealwright.open("file", "wb", keyring) as file:
        file.write(b"x" * 100)
    with sealwright.open("file", "rb", keyring) as file, pytest.raises(TypeError, match="objects"):
        file.raw.readinto(np.array(["a", "b"], object))
