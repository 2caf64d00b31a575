"""Each agent at its place in the tree, with its model, prompt and guards settled when the graph is built."""
