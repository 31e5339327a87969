"""Imports dependencies that are not installed on every supported Python version."""

from types import ModuleType

from iest_plugin.common.errors import InputError


def import_h5py() -> ModuleType:
    try:
        import h5py
    except ModuleNotFoundError:
        raise InputError(
            "reading an HDF5 file, such as ELMo's weight_file, requires h5py, which has no build "
            "for Python 3.15; use Python 3.14"
        ) from None
    return h5py
