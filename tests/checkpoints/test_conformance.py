"""LangGraph's own suite for checkpointers."""

import asyncio

import pytest
from langgraph.checkpoint.conformance import checkpointer_test, validate

from retinue.checkpoints.served import ServedStore

REQUIRED = {"put", "put_writes", "get_tuple", "list", "delete_thread"}


@pytest.mark.parametrize(
    ("wrap", "capabilities"),
    [(lambda store: store, REQUIRED), (ServedStore, REQUIRED | {"copy_thread", "delete_for_runs"})],
    ids=["direct", "served"],
)
def test_the_thread_store_conforms(store, wrap, capabilities):
    @checkpointer_test(name="Retinue")
    async def checkpointer():
        yield wrap(store)

    results = asyncio.run(validate(checkpointer)).results
    assert [failure for result in results.values() for failure in result.failures] == []
    assert {name for name, result in results.items() if result.passed and result.tests_passed} == capabilities
