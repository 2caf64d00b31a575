"""One file for each command or group of commands. `cli/main.py` registers them.

`retinue --help` imports all of these files. To keep it quick, a command imports anything that loads LangGraph or
pydantic inside its function. Typer shows a command's docstring as its help text.
"""
