"""Keeping a network's inference twin for as long as it is true to the network."""

from typing import Any

from aspectsum.decoding.precision import inference_copy
from aspectsum.decoding.settings import Precision
from aspectsum.networks.interface import Network


class InferenceCopy:
    """Making a twin may convert every weight, so the last one is kept until a weight changes."""

    _key: object = None
    _twin: Network | None = None

    def get(self, network: Network, precision: Precision) -> Network:
        key = precision, [(w.data_ptr(), w.is_inference() or w._version) for w in network.parameters()]
        if self._twin is None or key != self._key:
            self.clear()
            self._key, self._twin = key, inference_copy(network, precision)
        return self._twin

    def clear(self) -> None:
        self._key = self._twin = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of the model starts without a twin, whose packed weights cannot be copied."""
        return type(self), ()
