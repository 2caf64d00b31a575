"""Two sub-agents work at once, and their answers are relayed in call order."""

from retinue import SubAgent, supervisor, usage
from retinue.testing import ScriptedModel, call

# Each has a script of its own, since either may ask first.
german = SubAgent("german", "Use for German.", "Translate into German.", model=ScriptedModel("Guten Morgen"))
chinese = SubAgent("chinese", "Use for Chinese.", "Translate into Chinese.", model=ScriptedModel("早上好"))

one_round = [call("german", request="Good morning", final=True), call("chinese", request="Good morning", final=True)]
graph = supervisor([german, chinese], model=ScriptedModel(one_round), instructions="You run a translation desk.")

if __name__ == "__main__":
    question = {"messages": [("user", "Good morning, in German and Chinese?")]}
    print(graph.invoke(question, {"configurable": {"thread_id": "t1"}})["messages"][-1].text)
    print("Model calls:", usage(graph, "t1").model_calls)
