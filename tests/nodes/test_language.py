from string import Formatter
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retinue import Caller, Result, SubAgent, action
from retinue.nodes.text import phrases
from retinue.nodes.text.language import Language
from retinue.nodes.text.translations import translations
from retinue.testing import ScriptedModel, call
from tests.kit.teams import ask, events, lookup, team, worker
from tests.kit.turns import decides, on, reply, says

ENGLISH = "Your order has shipped and will arrive tomorrow."
SPOKEN = {
    "de": ("Wo ist meine Bestellung?", "Ihre Bestellung wurde versandt und kommt morgen an."),
    "es": ("¿Dónde está mi pedido?", "Su pedido ha sido enviado y llegará mañana."),
    "fr": ("Où est ma commande 9527 ?", "Votre commande a été expédiée et arrivera demain."),
    "ja": ("注文はどこですか", "ご注文は発送済みで、明日到着します。"),
    "ko": ("제 주문은 어디에 있나요?", "주문하신 상품은 발송되었으며 내일 도착합니다."),
    "nl": ("Waar is mijn bestelling?", "Uw bestelling is verzonden en komt morgen aan."),
    "ru": ("Где мой заказ?", "Ваш заказ отправлен и прибудет завтра."),
    "th": ("คำสั่งซื้อของฉันอยู่ที่ไหน", "คำสั่งซื้อของคุณจัดส่งแล้วและจะถึงพรุ่งนี้"),
    "zh": ("我的订单到哪了？", "您的订单已发货，明天送达。"),
}


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Compare 茶小满 and 云雾茶事", "en"),
        ("Weather in 呼和浩特?", "en"),
        ("How big is 智能家居市场", "en"),
        ("对比 Procter and Gamble 和联合利华的产品", "zh"),
        ("我的 Lord of the Rings 到哪了", "zh"),
        ("退掉 AirPods", "zh"),
        ("我想退掉ポケモン的卡", "zh"),
        ("請問訂單到了嗎", "zh"),
        ("注文9527の配送状況を確認", "en"),
        ("注文番号確認", "en"),
        ("配送 狀況을 알려 주세요", "en"),
    ],
)
def test_the_language_is_that_of_the_sentence_and_not_of_its_names(text, language):
    def tell(caller: Caller) -> Result:
        """Tell the language."""
        return Result.success(caller.language)

    assert (
        SubAgent("teller", "Use always.", "Tell.", [tell]).invoke(text, ScriptedModel(call("tell"))).message == language
    )


@pytest.mark.parametrize("language", SPOKEN)
def test_only_a_message_in_the_users_language_is_relayed(run, language):
    question, answer = SPOKEN[language]
    graph = team([worker(ENGLISH, answer)], ask(final=True), answer, ask(final=True))
    assert reply(run(graph, says(question), on())) == answer
    assert reply(run(graph, says(question), on())) == answer
    assert [event.data["guard"] for event in events(graph, "guard")] == ["language"]


@pytest.mark.parametrize(("user", "other"), [("ja", "zh"), ("zh", "ja"), ("ko", "zh"), ("es", "fr"), ("de", "nl")])
def test_a_neighbouring_language_is_another(user, other):
    question, answer = SPOKEN[user]
    assert reply(team([worker(SPOKEN[other][1])], ask(final=True), answer).invoke(says(question), on())) == answer


@pytest.mark.parametrize("short", ["ok", "9527", "#W2378156", "mia@example.com", "Mia Garcia", "ok thanks", "👍"])
@pytest.mark.parametrize("language", ["de", "ja"])
def test_a_short_message_keeps_the_conversations_language(language, short):
    question, answer = SPOKEN[language]
    graph = team([worker(ENGLISH)], answer, ask(final=True), answer)
    graph.invoke(says(question), on())
    assert reply(graph.invoke(says(short), on())) == answer


@pytest.mark.parametrize(
    ("earlier", "said", "message"),
    [
        ("9527", "ok", SPOKEN["de"][1]),
        ("Where is my order?", "Calle de la Princesa 45, Madrid", ENGLISH),
        ("Where is my order?", "Is the 抹茶ラテ still in my order?", ENGLISH),
        ("Wo ist meine Bestellung?", "Sorry, can you tell me where my order is?", ENGLISH),
        ("Wo ist meine Bestellung?", "Bitte antworte mir auf Englisch", ENGLISH),
        ("Please answer in French from now on", "Where is my order?", SPOKEN["fr"][1]),
        ("Wo ist meine Bestellung?", "9527", "9527: 89.90 EUR"),
        ("注文はどこですか", "注文", SPOKEN["ja"][1]),
        ("你好", "我的订单到哪了？", "已发货：Mechanical Keyboard, Desk Lamp"),
    ],
)
def test_a_message_is_relayed_unless_it_is_surely_in_the_wrong_language(earlier, said, message):
    graph = team([worker(message)], "…", ask(final=True))
    graph.invoke(says(earlier), on())
    assert reply(graph.invoke(says(said), on())) == message


@pytest.mark.parametrize("language", SPOKEN)
def test_a_subagents_message_takes_the_place_of_an_answer_in_the_wrong_language(run, language):
    question, answer = SPOKEN[language]
    assert reply(run(team([worker(answer)], ask(), ENGLISH), says(question), on())) == answer


def test_the_models_answer_stays_where_it_may_tell_of_more_than_the_subagent_did():
    question, answer = SPOKEN["de"]
    graph = team([worker(answer), lookup], [ask(), call("lookup")], ENGLISH)
    assert reply(graph.invoke(says(question), on())) == ENGLISH


@pytest.mark.parametrize(
    ("language", "notice"), [("de", "nichts geändert"), ("ja", "何も変更されていません"), ("nl", "nothing was changed")]
)
def test_codes_own_notice_is_in_the_users_language_where_it_has_a_translation(language, notice):
    @action(approval=True)
    def cancel() -> str:
        """Cancel the order."""
        return "Cancelled."

    question, answer = SPOKEN[language]
    graph = team([cancel], call("cancel"), answer)
    graph.invoke(says(question), on())
    assert notice in reply(graph.invoke(decides("reject"), on()))


def test_a_fallback_is_in_the_users_language_and_a_tool_is_told_english():
    def tell(caller: Caller) -> str:
        """Tell the language."""
        return caller.language

    graph = team([tell], call("tell"), "", repeat=True)
    assert reply(graph.invoke(says(SPOKEN["es"][0]), on())).startswith("No tengo respuesta")
    assert events(graph, "result")[0].message == "en"


def test_every_translation_is_of_a_sentence_in_use_and_keeps_its_fields():
    def fields(text):
        return sorted(name for _, name, _, _ in Formatter().parse(text) if name)

    assert translations().keys() <= {each.en for each in vars(phrases).values() if isinstance(each, phrases.Phrase)}
    for english, entry in translations().items():
        assert entry.keys() == set(get_args(Language)) - {"zh"}
        assert all(fields(text) == fields(english) for text in entry.values())


@settings(max_examples=40)
@given(st.text(min_size=1).filter(str.strip), st.sampled_from([question for question, _ in SPOKEN.values()]))
def test_any_characters_can_be_read(noise, question):
    graph = team([worker(f"Shipped it {noise}", grounding="off")], ask(final=True), "…")
    assert reply(graph.invoke(says(f"{question} {noise}"), on()))
