"""Stand-ins for CuPy's arrays. Like those, they refuse to mix with NumPy's or to pass for them."""

from contextlib import nullcontext

import numpy as np

from eegraph_tune.engines.cuda import building, cards, opening
from eegraph_tune.engines.cuda.context import Card
from eegraph_tune.graph import device_build


def _bare(value):
    if isinstance(value, list | tuple):
        return type(value)(map(_bare, value))
    if isinstance(value, np.ndarray) and value.ndim:
        raise TypeError("a host array met a device array")
    return value.held if isinstance(value, OnCard) else value


def _on_card(call, *arguments, **keywords):
    made = call(*_bare(arguments), **{name: _bare(one) for name, one in keywords.items()})
    return OnCard(np.asarray(made)) if isinstance(made, np.ndarray | np.generic) else made


class OnCard(np.lib.mixins.NDArrayOperatorsMixin):
    __cuda_array_interface__ = None
    downloaded = 0
    """The bytes that all of them have sent to the host."""

    def __init__(self, held):
        self.held = held

    def get(self):
        OnCard.downloaded += self.held.nbytes
        return self.held.copy()

    def __array__(self, *_, **__):
        raise TypeError("a device array was taken for a host array")

    def __array_ufunc__(self, ufunc, method, *arguments, **keywords):
        assert method == "__call__"
        return _on_card(ufunc, *arguments, **keywords)

    def __array_function__(self, function, _, arguments, keywords):
        assert "device" not in keywords, "CuPy's functions do not take it"
        if function is np.asarray:  # with `like`, an upload
            return OnCard(np.array(*arguments))
        return _on_card(function, *arguments, **keywords)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self.held, name)
        if callable(found):
            return lambda *arguments, **keywords: _on_card(found, *arguments, **keywords)
        return OnCard(found) if name == "T" else found

    def __getitem__(self, key):
        return _on_card(self.held.__getitem__, key)

    def __setitem__(self, key, value):
        self.held[_bare(key)] = _bare(value)

    def __len__(self):
        return len(self.held)

    def __int__(self):
        return int(self.held)

    def __bool__(self):
        return bool(self.held)


class EmulatedArrays:
    def __init__(self, card):
        self.card = card

    def entered(self, limit):
        return nullcontext()

    def empty(self, count, dtype):
        return OnCard(np.empty(count, dtype))

    def lasting(self, array):
        copy = np.empty(len(array) + 256, array.dtype)[: len(array)]
        copy[:] = array.held
        return OnCard(copy)

    def spare_bytes(self):
        return 0

    def free_spare(self):
        pass


def as_builder(monkeypatch, device):
    """Have this emulated card build every graph, however small. Returns it as an open card."""
    card = Card(device)
    monkeypatch.setitem(cards.opened, 0, card)
    monkeypatch.setattr(opening, "arrays_on", lambda *_, **__: EmulatedArrays(card))
    monkeypatch.setattr(building.CudaWorkshop, "has_built", True)
    monkeypatch.setattr(device_build, "FEWEST_EDGES", 1)
    return card
