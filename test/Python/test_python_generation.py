import numpy as np
import pytest
import tbe_mlir
from decoders import VOCABULARY, Decoder


def compiled(decoder, batch=1, soc="Ascend910B2"):
    shape = f"input_ids:{batch},-1"
    return tbe_mlir.compile(decoder.model(), input_shape=shape, soc_version=soc, kv_cache=12)


def assert_near(actual, expected):
    assert np.linalg.norm(actual - expected) < 0.01 * np.linalg.norm(expected)


@pytest.mark.parametrize("soc", ["Ascend910B2", "Ascend310P3"])
@pytest.mark.parametrize("spelling", ["optimum", "opset 23"])
def test_padded_prompts_give_what_each_gives_alone(spelling, soc):
    decoder, random = Decoder(spelling), np.random.default_rng(0)
    generator = compiled(decoder, 2, soc).generator()
    ids, later = random.integers(0, VOCABULARY, (2, 6)), random.integers(0, VOCABULARY, (2, 4))
    mask = np.arange(6) >= [[0], [4]]
    logits = [generator.prefill(ids, mask), *(generator.step(tokens) for tokens in later.T)]
    assert generator.length == 10
    for row in range(2):
        expected = decoder.logits([*ids[row, mask[row]], *later[row]])[-5:]
        assert_near(np.stack(logits)[:, row], expected)


def test_generators_have_caches_of_their_own():
    model = compiled(Decoder())
    one, other = model.generator(), model.generator()
    tokens = one.generate([3, 1, 4], 5)
    one.prefill([3, 1, 4])
    other.generate([9, 9, 9, 9, 9], 3)
    assert one.step(tokens[:, 0]).argmax() == tokens[0, 1]
    assert other.generate([3, 1, 4], 5).tolist() == tokens.tolist()


def test_misuse_is_refused_and_loses_nothing():
    generator = compiled(Decoder(layers=1)).generator()
    generator.prefill(range(11))
    for call, message in (
        (lambda: generator.prefill([1, 2], [1, 0]), "on the left"),
        (lambda: generator.prefill(range(13)), "does not fit"),
        (lambda: generator.step([1, 2]), "takes 1 token"),
        (lambda: generator.step([0.5]), "integers"),
    ):
        with pytest.raises(tbe_mlir.Error, match=message):
            call()
    assert_near(generator.step([11])[0], Decoder(layers=1).logits(range(12))[-1])
    with pytest.raises(tbe_mlir.Error, match="cache is full"):
        generator.step([1])
    generator.reset()
    with pytest.raises(tbe_mlir.Error, match="needs a prompt"):
        generator.step([1])


def test_a_model_that_only_counts_its_mask_refuses_padding():
    generator = compiled(Decoder("onnxruntime", layers=1)).generator()
    with pytest.raises(tbe_mlir.Error, match="no mask of padding"):
        generator.prefill([1, 2], [0, 1])
