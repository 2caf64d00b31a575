"""The engine: the contract, the nodes and the guards. It knows no application, database or provider."""
