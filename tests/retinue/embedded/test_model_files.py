import re
from pathlib import Path

import numpy as np
import pytest

import retinue.embedded
from retinue import EmbeddedModel, ModelError, supervisor
from retinue.embedded.encoder import encoder_for
from retinue.embedded.files import model_folder
from retinue.settings import DEFAULT_EMBEDDED_MODEL
from tests.kit.turns import reply, says

# The first eight components, from transformers' BertModel on torch, mean-pooled and normalised.
REFERENCE = {
    "Where is my parcel?": [0.08127, 0.01301, 0.03229, -0.04699, 0.04778, -0.0494, 0.07986, -0.02658],
    "我的快递到哪了？": [0.0023, -0.01158, 0.01097, -0.0189, 0.04942, -0.07487, 0.06787, -0.01971],
    "The library closes at nine on Fridays, 周末不开门.": [
        0.05133,
        -0.03052,
        -0.00967,
        0.01381,
        0.04468,
        0.01637,
        -0.08633,
        -0.01655,
    ],
}


def greet(source):
    return reply(supervisor([], model=EmbeddedModel(source=str(source)), instructions="").invoke(says("Hello")))


def test_it_holds_no_word_of_the_support_desk():
    for file in Path(retinue.embedded.__file__).parent.glob("*.py"):
        assert not re.findall(r"order|refund|parcel|shop|订单|退款|快递", file.read_text(encoding="utf-8"), re.I), file


def test_a_folder_that_lacks_the_model_or_holds_a_broken_one_names_the_setting(tmp_path):
    with pytest.raises(ModelError, match=r"has no config\.json.*RETINUE_EMBEDDED_MODEL"):
        greet(tmp_path)
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (tmp_path / name).write_text("broken")
    with pytest.raises(ModelError, match=r"cannot be read.*RETINUE_EMBEDDED_MODEL"):
        greet(tmp_path)


def test_a_model_that_cannot_be_fetched_names_the_ways_out():
    with pytest.raises(ModelError, match=r"could not be downloaded.*RETINUE_EMBEDDED_MODEL.*OPENAI_API_KEY"):
        greet("nobody/nothing")


@pytest.mark.slow
def test_the_vectors_match_torch():
    vectors = encoder_for(DEFAULT_EMBEDDED_MODEL).encode(list(REFERENCE))
    np.testing.assert_allclose(vectors[:, :8], list(REFERENCE.values()), atol=3e-4)


@pytest.mark.slow
@pytest.mark.parametrize("cache", ["is a file", "is damaged"])
def test_it_runs_from_a_folder_even_where_its_cache_cannot_be_used(tmp_path, monkeypatch, cache):
    (tmp_path / "model").symlink_to(model_folder(DEFAULT_EMBEDDED_MODEL))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    broken = tmp_path / "retinue" if cache == "is a file" else tmp_path / "retinue" / "vectors.db"
    broken.parent.mkdir(exist_ok=True)
    broken.write_text("no database" * 100)
    assert greet(tmp_path / "model") == "Hello! How can I help?"
