"""The functions of pfaff.h that the package calls, and handles that free themselves."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable, Iterable
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_void_p
from functools import partial
from itertools import count, takewhile
from types import MethodType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._location import library_path

Array = NDArray[np.float64]

TYPES: dict[str, Any] = {
    "void": None,
    "int": c_int,
    "size": c_size_t,
    "double": c_double,
    "text": c_char_p,
    "texts": POINTER(c_char_p),
    "pointer": c_void_p,
    "new": POINTER(c_void_p),
}

# The slow ones release the GIL. The others keep it, since winning it back from a busy thread takes 5 ms.
FUNCTIONS = """
text version()
text status_text(int)
text limit_name(int)
int context_create(new)
int context_set_limit(pointer, int, size)
size context_limit(pointer, int)
void context_free(pointer)
int context_set_file_source(pointer, pointer, pointer)
int context_set_monitor(pointer, pointer, pointer)
text context_message(pointer)
int throttle_create(new, double, pointer, pointer, pointer)
void throttle_free(pointer)
int throttle_monitor(pointer, double)
int system_create(new, pointer)
void system_free(pointer)
text system_message(pointer)
int system_override(pointer, text, text)
slow int system_add_file(pointer, text)
slow int system_add_text(pointer, text)
slow int system_prescribe(pointer, text, text)
int system_set_one_sided(pointer, text, int, text)
int system_set_friction(pointer, text, text, text)
int system_set_while(pointer, text, text)
int system_set_watch(pointer, text)
int system_set_vakonomic(pointer)
slow int system_evaluate(pointer, text, pointer)
slow int system_compile(pointer)
int system_add_dynamics(pointer, pointer, pointer, pointer, pointer)
int system_add_holonomic(pointer, text, size, pointer, pointer, pointer, pointer)
int system_add_pfaffian(pointer, text, size, pointer, pointer, pointer)
int system_add_signal(pointer, text, pointer, pointer)
size system_count(pointer, int)
text system_name(pointer, int, size)
int system_find(pointer, text, pointer, pointer)
size system_constraint_count(pointer)
pointer system_constraint(pointer, size)
pointer system_find_constraint(pointer, text)
text constraint_name(pointer)
int constraint_kind_of(pointer)
size constraint_rows(pointer)
int constraint_has_friction(pointer)
int constraint_is_drive(pointer)
slow int integrator_create(new, pointer, pointer)
int integrator_copy(new, pointer)
void integrator_free(pointer)
text integrator_message(pointer)
int integrator_set_tolerance(pointer, double)
int integrator_set_method(pointer, int)
int integrator_set_step(pointer, double)
slow int integrator_save(pointer, pointer, pointer)
slow int integrator_restore(new, pointer, pointer, size, pointer)
double integrator_setting(pointer, int)
text integrator_sensitivity_name(pointer, size)
int integrator_set_passes(pointer, size)
int integrator_set_stabilization(pointer, int)
int integrator_set_gains(pointer, double, double)
int integrator_set_engine(pointer, int)
int integrator_set_monitor(pointer, pointer, pointer)
slow int integrator_start(pointer)
slow int integrator_step(pointer, double)
slow int integrator_advance(pointer, double)
slow int integrator_sample(pointer, double, int, pointer, size)
double integrator_time(pointer)
double integrator_end_time(pointer)
int integrator_set_event_handler(pointer, pointer, pointer)
size integrator_event_count(pointer)
int integrator_event_kind(pointer, size)
text integrator_event_name(pointer, size)
slow int integrator_get_before(pointer, int, pointer, size)
int integrator_get_friction_needed(pointer, pointer, pointer, pointer, pointer)
slow int integrator_get_redundancy(pointer, pointer, size)
slow int integrator_get(pointer, text, pointer)
slow int integrator_get_at(pointer, int, size, pointer)
slow int integrator_get_all(pointer, int, pointer, size)
int integrator_set(pointer, text, double)
int integrator_set_at(pointer, int, size, double)
int integrator_set_all(pointer, int, pointer, size)
int integrator_guess_all(pointer, int, pointer, size)
double integrator_statistic(pointer, int)
int integrator_engine(pointer)
text integrator_engine_note(pointer)
int integrator_replay(pointer, text, pointer, pointer, size)
slow int integrator_set_sensitivities(pointer, texts, size)
slow int integrator_get_sensitivity(pointer, text, size, pointer)
slow int data_load(new, text, pointer)
void data_free(pointer)
text data_message(pointer)
size data_rows(pointer)
size data_columns(pointer)
text data_name(pointer, size)
int data_find(pointer, text, pointer)
int data_get(pointer, size, pointer, size)
size data_line(pointer, size)
text account_name(int)
slow int integrator_set_ledger(pointer, int)
int integrator_sample_ledger(pointer, double, pointer, size)
slow int integrator_set_summary(pointer, int)
text integrator_summary_name(pointer, size)
int integrator_get_extreme(pointer, size, int, pointer, pointer)
slow int record_run(new, pointer, double, double)
void record_free(pointer)
size record_count(pointer, int)
pointer record_values(pointer, int)
int record_event_kind(pointer, size)
text record_event_name(pointer, size)
text record_warnings(pointer)
slow int modes_create(new, pointer)
slow int integrator_find_equilibrium(new, pointer, int)
void modes_free(pointer)
int modes_steadiness(pointer)
int modes_stability(pointer)
text modes_verdict(pointer)
text modes_warnings(pointer)
text modes_variable(pointer, size)
size modes_count(pointer, int)
int modes_get(pointer, int, pointer, size)
slow int ensemble_create(new, pointer)
void ensemble_free(pointer)
text ensemble_message(pointer)
int ensemble_list(pointer, texts, size, pointer, size)
int ensemble_set_threads(pointer, size)
int ensemble_set_lanes(pointer, size)
size ensemble_count(pointer, int)
text ensemble_name(pointer, size)
slow int ensemble_run(pointer, double, size, size, pointer, pointer)
slow int study_create(new, pointer)
void study_free(pointer)
text study_message(pointer)
int study_vary(pointer, text, double, double)
int study_add_data(pointer, text, pointer, pointer, size)
slow int study_fit(pointer)
int study_add_goal(pointer, text, int, double)
slow int study_solve(pointer, double)
int study_get(pointer, int, pointer, size)
text study_warnings(pointer)
void path_free(pointer)
size path_rows(pointer)
size path_columns(pointer)
text path_name(pointer, size)
int path_get(pointer, size, size, pointer, size)
double path_length(pointer)
double path_miss(pointer)
text path_description(pointer)
text path_warnings(pointer)
slow int geometry_create(new, pointer)
void geometry_free(pointer)
text geometry_message(pointer)
slow int geometry_get(pointer, int, pointer)
slow int geometry_get_growth(pointer, int, pointer, size, pointer)
slow text geometry_verdict(pointer)
slow text geometry_name(pointer, int, size)
slow int geometry_bracket(pointer, text, pointer, size, pointer)
slow int geometry_loop(new, pointer, text, double)
slow int geometry_get_connection(pointer, pointer, size, pointer, pointer)
slow int geometry_gait(new, pointer, double, double)
int geometry_set_searches(pointer, size)
slow int geometry_steer(new, pointer, texts, pointer, size, double)
int parking_find(pointer, pointer, double, int, pointer, pointer, pointer)
int parking_sample(pointer, pointer, double, pointer)
slow int system_write_equations(pointer, int, pointer, pointer, pointer)
slow int integrator_export(pointer, text, text, pointer, pointer, pointer)
slow int picture_create(new, pointer, texts, size)
slow int picture_create_car(new, double, pointer)
void picture_free(pointer)
text picture_message(pointer)
slow int picture_add_rows(pointer, pointer, size)
int picture_add_event(pointer, double, int, text)
int picture_set_caption(pointer, int, text)
slow int picture_write(pointer, pointer, pointer)
"""


def _bind(path: str) -> SimpleNamespace:
    releasing, keeping = ctypes.CDLL(path), ctypes.PyDLL(path)
    functions = {}
    for slow, result, name, arguments in re.findall(r"(slow )?(\w+) (\w+)\((.*)\)", FUNCTIONS):
        try:
            function = functions[name] = (releasing if slow else keeping)["pfaff_" + name]
        except AttributeError:
            raise ImportError(f"{path} is too old for this package: it has no pfaff_{name}") from None
        function.restype = TYPES[result]
        function.argtypes = [TYPES[word] for word in re.findall(r"\w+", arguments)]
    return SimpleNamespace(**functions)


lib = _bind(library_path())


def _unchecked(name: str) -> Any:
    checked = getattr(lib, name)
    function = type(checked)(ctypes.cast(checked, c_void_p).value)
    function.restype = checked.restype
    return function


# Converting arguments is half the cost of a call. These take only values of ctypes, bytes, and C's ints.
bare = SimpleNamespace(**{name: _unchecked(name) for name in vars(lib)})


def _owner(kind: str) -> type[c_void_p]:
    # No bytecode runs in this __del__. If any did, a Ctrl-C that arrived in it would be lost.
    free = property(partial(MethodType, getattr(lib, kind + "_free")))
    return type(kind, (c_void_p,), {"__del__": free})


ContextHandle = _owner("context")
ThrottleHandle = _owner("throttle")
SystemHandle = _owner("system")
IntegratorHandle = _owner("integrator")
RecordHandle = _owner("record")
DataHandle = _owner("data")
ModesHandle = _owner("modes")
EnsembleHandle = _owner("ensemble")
StudyHandle = _owner("study")
GeometryHandle = _owner("geometry")
PathHandle = _owner("path")
PictureHandle = _owner("picture")

# One type for arrays of every length, since ctypes takes tens of microseconds to make a new one.
_DOUBLE = np.dtype(np.float64)
_Memory = ctypes.c_char * (1 << 48 if ctypes.sizeof(c_void_p) == 8 else (1 << 31) - 1)


def view(address: int | None, shape: int | tuple[int, int], owner: object = None) -> Array:
    """The library's numbers in place. They keep their owner alive."""
    if not address:
        return np.empty(shape)
    memory: Any = _Memory.from_address(address)
    memory.owner = owner
    return np.ndarray(shape, _DOUBLE, memory)


def encode(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"a name or a formula is a str, not {text!r}")
    if "\0" in text:
        raise ArgumentError(f"the text has a null character after {text.partition(chr(0))[0][-20:]!r}")
    return text.encode("utf-8", "surrogateescape")


def encode_all(texts: Iterable[str]) -> ctypes.Array[c_char_p]:
    encoded = [encode(text) for text in texts]
    return (c_char_p * len(encoded))(*encoded)


def decode(text: bytes | None) -> str:
    return text.decode("utf-8", "replace") if text else ""


def lines(text: bytes | None) -> tuple[str, ...]:
    return tuple(filter(None, decode(text).split("\n")))


def listed(function: Callable[..., bytes | None], *arguments: object) -> tuple[str, ...]:
    """All the names from a function that takes an index last, and gives NULL past the end."""
    names = map(partial(function, *arguments), count())
    return tuple(map(decode, takewhile(lambda name: name is not None, names)))
