"""Generating tokens with a decoder whose cache stays on the device."""

from __future__ import annotations

import threading

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _tbe


def _integers(given: ArrayLike, what: str) -> NDArray[np.int64]:
    try:
        array = np.asarray(given)
    except ValueError:
        raise _tbe.Error(f"the rows of {what} differ in length; pad them on the left") from None
    if array.size and array.dtype.kind not in "biu":
        raise _tbe.Error(f"{what} must be integers, not {array.dtype}")
    return array.astype(np.int64)


class Generator:
    """Each step gives a row of logits for each sequence, to sample the next tokens from."""

    def __init__(self, native: _tbe.Generator) -> None:
        self._native = native
        self._lock = threading.RLock()

    @property
    def length(self) -> int:
        """The places of the cache that are used, padding included."""
        return self._native.length

    @property
    def capacity(self) -> int:
        return self._native.capacity

    def prefill(
        self, input_ids: ArrayLike, attention_mask: ArrayLike | None = None
    ) -> NDArray[np.float32]:
        """Starts anew from a batch of prompts, padded on the left where the mask is 0."""
        ids = np.atleast_2d(_integers(input_ids, "input_ids"))
        mask = np.ones_like(ids) if attention_mask is None else attention_mask
        mask = np.atleast_2d(_integers(mask, "attention_mask"))
        if ids.shape[:-1] != (self._native.batch_size,) or mask.shape != ids.shape:
            raise _tbe.Error(
                f"the model takes {self._native.batch_size} prompt(s) and a mask of their shape, "
                f"not {ids.shape} and {mask.shape}"
            )
        with self._lock:
            self._native.prefill(ids.ravel().tolist(), mask.ravel().tolist())
            return self._native.logits().numpy()

    def step(self, tokens: ArrayLike) -> NDArray[np.float32]:
        """Appends one token to each sequence."""
        with self._lock:
            self._native.step(_integers(tokens, "the tokens").ravel().tolist())
            return self._native.logits().numpy()

    def reset(self) -> None:
        """Empties the cache."""
        with self._lock:
            self._native.reset()

    def generate(
        self, input_ids: ArrayLike, count: int, attention_mask: ArrayLike | None = None
    ) -> NDArray[np.int64]:
        """The `count` best tokens after each prompt, one after another."""
        with self._lock:
            logits = self.prefill(input_ids, attention_mask)
            tokens = np.empty((len(logits), count), np.int64)
            for index in range(count):
                if index:
                    logits = self.step(tokens[:, index - 1])
                tokens[:, index] = logits.argmax(-1)
            return tokens
