"""What the engine itself says to a user, in each language."""

from typing import NamedTuple

from retinue.nodes.text.language import Language
from retinue.nodes.text.translations import translated


class Phrase(NamedTuple):
    en: str
    zh: str

    def say(self, language: Language, **values: object) -> str:
        return (self.zh if language == "zh" else translated(self.en, language)).format(**values)


TIMED_OUT = Phrase("{name} timed out before it had an answer.", "{name} 处理超时，没有得到结果。")
OUTCOME_UNKNOWN = Phrase(
    "The outcome of {name} is unknown: it started but did not report back, so it may or may not have taken effect. "
    "Check before trying again.",
    "{name} 的结果未知：操作已经开始，但没有返回结果，可能已经生效，也可能没有。请先核实再重试。",
)
TOOL_FAILED = Phrase("The tool {name} failed.", "工具 {name} 运行失败。")
MODEL_FAILED = Phrase("{name} got no usable reply from its model.", "{name} 的模型没有给出可用的回复。")
MODEL_REFUSED = Phrase(
    "The model refused to answer, or the provider's content filter stopped it.",
    "模型拒绝回答，或回答被服务商的内容过滤拦截。",
)
BAD_ANSWER = Phrase("{name} gave no usable answer: {cause}", "{name} 没有给出可用的答复：{cause}")
EMPTY = Phrase("the answer was empty.", "答复为空。")
TOO_SHORT = Phrase("the answer was shorter than its minimum length.", "答复短于最低长度。")
STOCK_REFUSAL = Phrase("the answer was a stock refusal.", "答复只是一句拒绝的套话。")
STALE = Phrase("it repeated the result of an earlier call.", "它只是重复了之前某次调用的结果。")
MARKUP = Phrase("the answer was tool-call markup.", "答复只是工具调用的标记。")
UNSUPPORTED = Phrase("it held a figure that nothing supports.", "其中的数字没有依据。")
UNCONFIRMED = Phrase("I could not confirm that.", "这一点我无法确认。")
NO_REPLY = Phrase("I have no answer to that. Could you put it another way?", "我没有得到答案，请换一种说法再试。")
LOOPED = Phrase(
    "{name} stopped without an answer: it reached its limit of tool rounds or kept repeating one call.",
    "{name} 未能完成：已达到工具调用轮数上限，或一直在重复同一个调用。",
)
TURN_LOOPED = Phrase(
    "I stopped before finishing, because this request reached the limit of steps for one turn.",
    "这个请求已达到单轮对话的步骤上限，我没能全部完成。",
)
OVER_BUDGET = Phrase(
    "I stopped before finishing, because this turn reached its token budget.",
    "本轮对话已用完 token 预算，我没能全部完成。",
)
OVER_COST = Phrase(
    "I stopped before finishing, because this turn reached its spending limit.",
    "本轮对话已达到费用上限，我没能全部完成。",
)
INCOMPLETE = Phrase(
    "(This answer is incomplete: part of it was too long and was cut.)", "（此答复不完整：部分内容过长，已被截断。）"
)
TOO_LONG = Phrase(
    "That message is too long: {length:,} characters, and the limit is {limit:,}. Please send it in shorter parts.",
    "这条消息太长了：共 {length:,} 个字符，上限是 {limit:,}。请分段发送。",
)
REJECTED = Phrase("The request was rejected, so nothing was changed.", "该请求未获批准，没有做任何更改。")
BECAUSE = Phrase(" Reason: {reason}", "原因：{reason}")
DENIED = Phrase("{name} is not allowed here: {reason}", "不允许调用 {name}：{reason}")
CANCELLED = Phrase(
    "{name} was cancelled by a new message before it finished.", "{name} 尚未完成，已因收到新消息而取消。"
)
NOTHING_CHANGED = Phrase("It changed nothing.", "没有做任何更改。")
RETIRED = Phrase("{name} no longer exists.", "{name} 已不存在。")
NEEDS_APPROVER = Phrase(
    "{name} needs approval, so nothing was changed. Run it under a supervisor with a checkpointer.",
    "{name} 需要批准，因此没有做任何更改。请在带有 checkpointer 的 supervisor 下运行。",
)
MAY_REPEAT = Phrase(
    "The same call ran before and its outcome is unknown. Approving may do it twice.",
    "同样的操作此前执行过且结果未知，批准可能导致重复执行。",
)
ARGUMENTS_UNSUPPORTED = Phrase("its arguments held a figure that nothing supports.", "参数中的数字没有依据。")
GUESSED = Phrase(
    "it failed on a figure that the user never gave. Leave it out, or ask for it.",
    "调用失败，且参数中的数字并非用户提供。请去掉它，或向用户询问。",
)
NOT_RUN = Phrase("{name} did not run: {reason}", "{name} 没有执行：{reason}")
NOT_ACCEPTED = Phrase("its arguments were not accepted.", "参数未通过检查。")
NOT_DONE = Phrase("{name} did not succeed.", "{name} 没有成功。")
APPLICATION_CHANGED = Phrase(
    "{name} did not run, because the application was updated while it waited. Please ask again.",
    "{name} 没有执行：等待期间应用已更新。请重新提出请求。",
)
RAN_BEFORE = Phrase(
    "The same call has run before in this conversation. Approving does it again.",
    "同样的操作在本次对话中已经执行过，批准后会再执行一次。",
)
WAITS_FOR_STAFF = Phrase(
    "This request waits for staff to review it, and nothing has changed yet: {request}",
    "该请求正在等待工作人员审核，目前尚未做任何更改：{request}",
)
CANNOT_REVIEW = Phrase(
    "{name} did not run: it needs a review by staff, which only a tool's call in a stored thread can wait for.",
    "{name} 没有执行：需要工作人员审核，而只有已保存的对话中的工具调用才能等待审核。",
)
REVIEW_CLOSED = Phrase("{name} did not run again: its review is closed.", "{name} 没有再次执行：其审核已结束。")
STAFF_DECIDED = Phrase("Staff have reviewed this request: {request}", "工作人员已审核该请求：{request}")
STAFF_EDITED = Phrase("They changed it to {arguments}.", "他们将其改为 {arguments}。")
ASK_AGAIN = Phrase(
    "Nothing was changed, because the details are no longer those that you approved. Ask again if you still want "
    "this: {request}",
    "没有做任何更改：具体内容已与您批准时不同。如仍需要，请重新提出：{request}",
)
GUARD_FAILED = Phrase("A safety check could not be made: {guard} failed.", "安全检查未能完成：{guard} 运行失败。")
MESSAGE_WITHHELD = Phrase("(This message was withheld.)", "（这条消息已被拦截。）")
RESULT_WITHHELD = Phrase("The result of {name} was withheld: {reason}", "{name} 的结果已被拦截：{reason}")
ACTIONS_RAN = Phrase(
    "Note that {names} did run, so check the result before you ask again.",
    "请注意：{names} 已经执行过，再次提出请求前请先核实结果。",
)
CHANGES_STAND = Phrase(" Whatever it changed stays changed.", "它已做的更改仍然有效。")
HAD_RUN = Phrase("{name} had already started: {result}", "{name} 此前已经开始执行：{result}")
INTERRUPTED = Phrase("(A new message arrived before this was finished.)", "（此请求尚未完成时收到了新消息。）")
BAD_INPUT = Phrase("The input cannot be used: {cause}.", "输入无法使用：{cause}。")
CONDITION_FAILED = Phrase("The condition of {name} could not be checked.", "无法判断 {name} 的执行条件。")
FINISHED = Phrase("Done.", "已完成。")
NEEDS_RESULT = Phrase(
    "{name} did not run: it needs a result from {source} first.", "{name} 没有执行：需要先得到 {source} 的结果。"
)
