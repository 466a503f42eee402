"""A `qt` module that behaves as PythonQt does, on top of PySide6.

Properties are attributes, wrappers take no new attributes, constructors take no keywords, enums
are opaque, and a slot gets as many of the signal's arguments as it can take.
"""

import enum
import inspect
import sys
import types
import weakref

from PySide6 import QtCore, QtGui, QtUiTools, QtWidgets

# Methods here that PythonQt, or its Qt 5, has under another name or with another result.
_RENAMED = {"exec_": "exec"}
_FIRST_OF_PAIR = {"getOpenFileName", "getOpenFileNames", "getSaveFileName"}
_UNKNOWN_RESULT = {"fontMetrics", "fontInfo"}

_wrappers = weakref.WeakValueDictionary()


def wrap(value):
    if isinstance(value, list | tuple):
        return tuple(map(wrap, value))
    if isinstance(value, enum.Enum):
        return _Enum(value)
    kind = value if isinstance(value, type) else type(value)
    if not kind.__module__.startswith("PySide6") or isinstance(value, QtCore.SignalInstance):
        return value
    return _wrappers.setdefault(id(value), _Wrapper(value))


def unwrap(value):
    if isinstance(value, list | tuple):
        return list(map(unwrap, value))
    return value._target if isinstance(value, _Wrapper | _Enum) else value


class _Enum:
    def __init__(self, target):
        self._target = target

    def __eq__(self, other):
        return self._target == unwrap(other)

    def __hash__(self):
        return hash(self._target)

    def __or__(self, other):
        return _Enum(self._target | unwrap(other))


class _Signal:
    def __init__(self, signal):
        self.connect = lambda slot: bool(signal.connect(_slot(slot)))


def _slot(function):
    parameters = inspect.signature(function).parameters.values()
    takes_all = any(p.kind is p.VAR_POSITIONAL for p in parameters)
    count = None if takes_all else sum(p.kind is not p.KEYWORD_ONLY for p in parameters)
    return lambda *arguments: function(*wrap(arguments)[:count])


def _method(function, name):
    def call(*arguments):
        if name in _UNKNOWN_RESULT:
            raise ValueError(f"the return type of {name}() is unknown to PythonQt")
        result = wrap(function(*unwrap(arguments)))
        return result[0] if name in _FIRST_OF_PAIR else result

    return call


class _Wrapper:
    __slots__ = ("__weakref__", "_target")

    def __init__(self, target):
        object.__setattr__(self, "_target", target)

    def _is_property(self, name):
        target = self._target
        return isinstance(target, QtCore.QObject) and target.metaObject().indexOfProperty(name) >= 0

    def __call__(self, *arguments):
        if not isinstance(self._target, type):
            raise TypeError(f"{type(self._target).__name__!r} object is not callable")
        return wrap(self._target(*unwrap(arguments)))

    def __getattr__(self, name):
        target = self._target
        if isinstance(target, QtCore.QObject):
            if name == "name":  # PythonQt's alias, which `childWidgetVariables` needs.
                return target.objectName()
            if name == "connect":
                return self._connect
        if self._is_property(name):
            return wrap(target.property(name))
        value = getattr(target, _RENAMED.get(name, name))
        if isinstance(value, QtCore.SignalInstance):
            return _Signal(value)
        return _method(value, name) if inspect.isroutine(value) else wrap(value)

    def __setattr__(self, name, value):
        if not self._is_property(name) or not self._target.setProperty(name, unwrap(value)):
            raise AttributeError(f"cannot set {name!r} on {type(self._target).__name__}")

    def _connect(self, signature, function):
        if self._target.metaObject().indexOfSignal(signature) < 0:
            # PythonQt only returns False, which nobody would notice in Slicer.
            sys.excepthook(LookupError, LookupError(f"there is no signal {signature}"), None)
            return False
        name, _, types_ = signature[:-1].partition("(")
        signal = getattr(self._target, name)
        if name in ("clicked", "triggered") and types_:
            signal = signal[bool]
        slot, count = _slot(function), len(types_.split(",")) if types_ else 0
        return bool(signal.connect(lambda *arguments: slot(*arguments[:count])))


def make_module():
    def look_up(name):
        for source in (QtCore, QtGui, QtWidgets, QtUiTools):
            if name.startswith("Q") and hasattr(source, name):
                return _Wrapper(getattr(source, name))
        raise AttributeError(name)

    module = types.ModuleType("qt")
    module.__getattr__ = look_up
    return module
