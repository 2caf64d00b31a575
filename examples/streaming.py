"""Show who is working, and the reply as it is written. Text that a guard withdraws is never shown."""

from retinue import SubAgent, supervisor
from retinue.testing import ScriptedModel, call


def get_balance() -> str:
    """Give the account's balance."""
    return "$310.40"


accounts = SubAgent("accounts", "Use when asked about a balance.", "Look it up.", [get_balance])

model = ScriptedModel(
    call("accounts", request="My balance?", final=True),
    call("get_balance"),
    "You have $910.40.",  # No tool said so. The model is asked once more.
    "You have $310.40.",
)
graph = supervisor([accounts], model=model, instructions="You are a bank's assistant.")

if __name__ == "__main__":
    for event in graph.stream({"messages": [("user", "What is my balance?")]}, stream_mode="custom"):
        match event:
            case {"event": "started", "agent": agent}:
                print(f"[{agent} started]")
            case {"event": "tool", "agent": agent, "tool": tool}:
                print(f"[{agent} calls {tool}]")
            case {"event": "finished", "agent": agent, "status": status}:
                print(f"[{agent}: {status}]")
            case {"event": "delta", "text": text}:
                print(text, end="", flush=True)
            case {"event": "reset"}:
                print(" [taken back]")
            case {"event": "reply"}:
                print()
