"""Find the tools that seem to change the world with nothing to guard them."""

import re
from collections.abc import Iterator

from retinue.advice.descriptions import sentences
from retinue.advice.point import Advice
from retinue.advice.rosters import Roster
from retinue.nodes.spec.tool import KEY, LangChainTool, Tool

_WRITES = re.compile(
    r"(?:create|delete|remove|update|modify|edit|insert|save|store|upload|send|post|publish|submit|pay|charge|transfer"
    r"|cancel|book|reserve|buy|purchase|place|issue|approve|grant|revoke|reset|deploy|drop|erase|wipe|purge|rename|mark"
    r"|assign|schedule|notify|refund|withdraw|deposit|change|set|close|archive|register|(?:un)?subscribe|execute)s?"
    r"|(?:write|add|append|open|email|move)s?(?= .*\b(?:file|disk|database|record|row|ticket|cart|note|calendar"
    r"|account|user|customer|comment)s?\b)"
    r"|(?:return|exchange)s?(?= (?:item|order|goods)s?$)"
)
_WRITES_IN_CHINESE = re.compile(
    "(?:[为给向帮].{1,4}?|[把将].{1,12}?)?"
    "(?:创建|新建|新增|添加|删除|修改|更改|改为|改成|设置|设为|更新|写入|保存|上传|发送|发布|提交|支付|扣款|转账|退款|退货"
    "|取消|预订|预约|下单|发起|办理|开具|重置)"
)
_READS = re.compile(
    r"(?:(?:get|look|lookup|list|find|search|read|fetch|check|show|tell|say|explain|describe|compute|calculate|estimate"
    r"|count|quote|preview|draft|suggest)s?|gives?(?! (?:the |a )?(?:user|customer))|returns?(?= (?:the|whether)\b)"
    r"|the|what|how|whether|\w+ of)\b|查|获取|列出|搜索|计算|返回|.*(?:政策|规则|进度|说明)。?$"
)
_NOUN_ENDINGS = ("status", "policy", "history", "details", "info", "rules", "summary", "hours")


def is_verb(word: str) -> bool:
    return bool(_READS.fullmatch(word) or _WRITES.fullmatch(word))


def unguarded_writes(roster: Roster) -> Iterator[Advice]:
    for name, tool in roster.callees.items():
        if not isinstance(tool, Tool) or name in roster.reviewed or not (sign := _sign_of_writing(tool)):
            continue
        if roster.kind == "graph":
            finding = f"{sign}, inside a graph that Retinue's approval and idempotency keys do not reach."
            fix = "Give it to a SubAgent as an action, or name it in the graph's HumanInTheLoopMiddleware."
        elif tool.action is None:
            finding = f"{sign}, but it is no action: it has no approval or idempotency key, and a crash may repeat it."
            fix = f"If it changes anything, mark it with action(approval=True), or with action and an {KEY} parameter."
        elif not (tool.action.approval or tool.action.review or tool.keyed):
            finding = "It is an action with neither approval nor an idempotency key, so the model alone decides on it."
            fix = f"Pass approval=True, or add an {KEY} parameter and have a repeated key change nothing."
        else:
            continue
        yield Advice("unguarded write", f"{roster.path}/{name}", finding, fix)


def _sign_of_writing(tool: Tool) -> str | None:
    declared = tool.metadata if isinstance(tool, LangChainTool) else {}
    if tool.action or KEY in tool.signature.parameters:
        return "It is declared as a tool that writes"
    if declared.get("readOnlyHint") is not None or declared.get("destructiveHint"):
        return None if declared.get("readOnlyHint") else "Its MCP server says that it writes"
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", tool.signature.name).lower()
    described = re.sub(r"^use (?:this |it )?to |^\w+ly ", "", sentences(tool.signature.description)[0].lower())
    if _READS.match(name) or _READS.match(described) or name.endswith(_NOUN_ENDINGS):
        return None
    if any((verb := _WRITES.match(text)) and not text[verb.end() :][:1].isalpha() for text in (name, described)):
        return "Its name or description suggests that it writes"
    return "Its description suggests that it writes" if _WRITES_IN_CHINESE.match(described) else None
