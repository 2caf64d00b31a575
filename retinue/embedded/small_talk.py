"""What people say that asks for no tool, and the embedded model's few words of its own."""

from retinue.nodes.text.phrases import Phrase

SMALL_TALK = {
    "greeting": [
        *("hello", "hi", "hey there", "hi there", "good morning", "good evening", "is anyone there", "how are you"),
        *("how's it going", "what's up", "good afternoon"),
        *("你好", "您好", "嗨", "哈喽", "在吗", "在不在", "有人吗", "早上好", "晚上好", "你好呀"),
    ],
    "help": [
        *("what can you do", "who are you", "help", "can you help me", "I have a question", "are you a bot"),
        *("你能做什么", "你是谁", "帮助", "你有什么功能", "我想问个问题", "你是机器人吗"),
    ],
    "thanks": [
        *("thanks", "thank you very much", "great, thanks", "ok", "got it", "perfect", "cheers", "yes", "no"),
        *("谢谢", "多谢", "非常感谢", "好的", "知道了", "明白了", "嗯", "好的谢谢", "确认", "是的", "对", "行"),
    ],
    "goodbye": [
        *("bye", "goodbye", "see you", "that's all", "have a nice day"),
        *("再见", "拜拜", "没别的事了", "就这样", "没有其他问题了", "没了"),
    ],
    "drop": [
        *(
            "never mind",
            "forget it",
            "forget about it",
            "leave it",
            "don't bother",
            "let's drop it",
            "no thanks",
            "stop",
        ),
        *("don't actually do it", "don't do anything yet"),
        *("算了", "算了吧", "不用了", "不用了谢谢", "当我没说", "先不弄了", "先这样吧不办了"),
    ],
}

FOLLOW_UPS = [
    "not all of it, only the chair", "just the hat, sorry", "不是全部，只要椅子那一件",
    "sorry, it's number 12, not 21", "wrong house number, it's 18", "sorry, I meant the other one",
    "sorry I meant 4410", "no, I meant the blue one", "oops, wrong number, it's 4410", "I mean the jacket",
    "not that one, the other", "typo, 4410", "my bad, the second one", "actually it's the hat", "and the other one?",
    "what about the jacket?", "and the books?", "how about 4410", "same for the other one", "sorry, meant the chair",
    "wait, wrong one, the table", "I mistyped, try 4410", "no no, the red one", "号码写错了，是 18 号", "那鞋子呢",
    "说错了，是另一个", "不好意思，是 4410", "打错了，应该是 4410", "不是这个，是那个", "我说的是外套",
    "搞错了，是椅子", "那另一个呢", "那外套呢", "书呢", "4410 呢", "还有一个呢", "不对，是红色的那个",
    "记错了，是帽子那单", "那个也是", "不对，是中山路21号，其他一样", "不是整单，外套还要，只是帽子",
    "sorry, make it $15", "I checked and it should be $20", "oops, my thumb slipped, 4410",
    "not the hat, I meant the chair",
]  # fmt: skip

REPLIES = {
    "greeting": Phrase("Hello! How can I help?", "您好！有什么可以帮您？"),
    "help": Phrase("You can ask me things like these:\n{examples}", "您可以这样问我：\n{examples}"),
    "out of scope": Phrase(
        "I cannot help with that here. You can ask me things like these:\n{examples}",
        "这个问题我帮不上忙。您可以这样问我：\n{examples}",
    ),
    "thanks": Phrase("Is there anything else I can help with?", "还有什么可以帮您的吗？"),
    "goodbye": Phrase("Goodbye!", "再见！"),
    "drop": Phrase("All right, I will leave that.", "好的，那就先不处理了。"),
}
UNSURE = Phrase(
    "I am not sure what you need. Could you put it another way? You can ask things like these:\n{examples}",
    "我不太确定您的意思，能换一种说法吗？您可以这样问我：\n{examples}",
)
GOT_NOWHERE = [wording.partition("{")[0] for phrase in (UNSURE, REPLIES["out of scope"]) for wording in phrase]
"""How the replies begin that take a conversation no further."""
WHICH_REQUEST = Phrase("I want to be sure. Which of these do you mean?", "跟您确认一下，您是想：")
WHAT_IS = Phrase("What is the {name}?", "请提供 {name}。")
WHICH_OF = Phrase("Which {name}: {choices}?", "请选择 {name}：{choices}？")
YES_OR_NO = Phrase("{name}: yes or no?", "{name}：是还是否？")
CANNOT_COMPOSE = Phrase(
    "This needs a language model, and the embedded one cannot write. Set OPENAI_API_KEY or OPENAI_BASE_URL.",
    "这需要语言模型，而内置模型不会写作。请设置 OPENAI_API_KEY 或 OPENAI_BASE_URL。",
)
DONE = Phrase("Done.", "已完成。")
