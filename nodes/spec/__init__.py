"""What users declare: sub-agents, tools, actions, results and limits, and the errors that they can meet."""
