import json

import pytest

from commands import weld

pytest.importorskip("torch")


def test_training_writes_a_small_network_with_its_card(tmp_path):
    assert weld("train", "outline", "--out", tmp_path, "--steps", 2)[0] == 0
    card = json.loads((tmp_path / "outline.json").read_text())
    assert (card["training"]["steps"], card["val"]["rendered_patches"]) == (2, 12)
    assert 0 < card["val"]["median_length_error_by_growing"] < 0.5
    assert (tmp_path / "outline.onnx").stat().st_size < 500_000
