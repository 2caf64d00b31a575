"""Sub-agents grouped under a head, so that the supervisor chooses among fewer."""

from retinue import SubAgent, department, supervisor, transcript
from retinue.testing import ScriptedModel, call

passwords = SubAgent("passwords", "Use when someone is locked out.", "Explain how to reset a password.")
printers = SubAgent("printers", "Use when a printer fails.", "Help with the printer.")
helpdesk = department("helpdesk", "Use for trouble with computers and devices.", [passwords, printers])
leave = SubAgent("leave", "Use for holidays and sick days.", "Explain the rules on leave.")

model = ScriptedModel(
    call("helpdesk", request="The printer is jammed.", final=True),
    call("printers", request="The printer is jammed.", final=True),
    "Open the rear tray and pull the sheet out.",
)
graph = supervisor([helpdesk, leave], model=model, instructions="You help a firm's staff.")

if __name__ == "__main__":
    state = graph.invoke({"messages": [("user", "The printer is jammed.")]}, {"configurable": {"thread_id": "t1"}})
    for event in transcript(graph, "t1"):
        if event.type == "call":
            print(event.agent, "->", event.data["tool"])
    print(state["messages"][-1].text)
