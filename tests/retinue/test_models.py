import pytest

from retinue import ModelError, default_model
from tests.kit.endpoint import completion
from tests.kit.teams import lookup, team
from tests.kit.turns import on, reply, says


@pytest.fixture
def settings(monkeypatch):
    def set_all(**values):
        for name, value in values.items():
            monkeypatch.setenv(name, value)

    return set_all


@pytest.mark.parametrize("name", ["qwen3:8b", "gpt-5-pro", "gpt-5-codex"])
def test_a_base_url_alone_serves_any_model_name_through_chat_completions(run, endpoint, settings, name):
    settings(OPENAI_BASE_URL=endpoint.url, RETINUE_MODEL=name)
    endpoint.script.append(completion("Hello."))
    assert reply(run(team([lookup], model=default_model()), says("Hello"), on())) == "Hello."
    assert endpoint.requests[0]["model"] == name


def test_a_key_alone_gives_openai_with_a_deadline_and_a_small_model_if_one_is_named(settings):
    settings(OPENAI_API_KEY="sk-test", RETINUE_MODEL="openai:large", RETINUE_TIMEOUT_SECONDS="7")
    assert (default_model(small=True).model_name, default_model().request_timeout) == ("large", 7)
    settings(RETINUE_SMALL_MODEL="small")
    assert (default_model().model_name, default_model(small=True).model_name) == ("large", "small")


def test_with_no_setting_the_embedded_model_serves():
    assert type(default_model()).__name__ == "EmbeddedModel"


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"RETINUE_MODEL": "openai:gpt-4.1"}, "Set OPENAI_API_KEY"),
        ({"OPENAI_API_KEY": "sk-密钥"}, "Copy the key again"),
        ({"RETINUE_MODEL": "qwen3:8b"}, "set OPENAI_BASE_URL"),
    ],
)
def test_a_setting_that_cannot_work_is_one_line_that_names_the_fix(settings, values, named):
    settings(**values)
    with pytest.raises(ModelError, match=named) as raised:
        default_model()
    assert "\n" not in str(raised.value)
