"""Marks regions of a Python program for rlprof, which gives each its own point on the roofline.

    with rlprof.region("solve"):
        ...
"""
import contextlib
import ctypes
import os

__all__ = ["begin", "end", "region"]

# PyDLL keeps the interpreter's lock: getting it back could take longer than the region does.
_library = ctypes.PyDLL(os.path.join(os.path.dirname(os.path.realpath(__file__)), "librlprof.so"))
_begin, _end = _library.rlprof_begin_text, _library.rlprof_end_text
_begin.argtypes = _end.argtypes = (ctypes.c_char_p, ctypes.c_size_t)
_begin.restype = _end.restype = None
_library.rlprof_is_listening.restype = ctypes.c_bool
_LISTENING: bool = _library.rlprof_is_listening()


def _encode(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f'a region\'s name is a str, not {type(name).__name__}; write rlprof.region("name")')
    return name.encode(errors="backslashreplace")


def begin(name: str) -> None:
    text = _encode(name)
    if _LISTENING:
        _begin(text, len(text))


def end(name: str) -> None:
    text = _encode(name)
    if _LISTENING:
        _end(text, len(text))


class region(contextlib.ContextDecorator):
    """A context manager, or a decorator, that ends the region however its block is left."""

    def __init__(self, name: str) -> None:
        self._text = _encode(name)

    def __enter__(self) -> None:
        if _LISTENING:
            _begin(self._text, len(self._text))

    def __exit__(self, *exception: object) -> None:
        if _LISTENING:
            _end(self._text, len(self._text))
