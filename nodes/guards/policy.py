"""`policy=`: a function that decides who may call what."""

from collections.abc import Awaitable, Callable, Sequence

from retinue.nodes.guards.base import CallRequest, Guard, GuardContext, Response, Verdict
from retinue.nodes.runtime.runners import is_async
from retinue.nodes.spec.errors import BuildError

Policy = Callable[[CallRequest], Verdict | Awaitable[Verdict]]


class PolicyGuard(Guard):
    name = "policy"

    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def before_call(self, call: CallRequest, context: GuardContext) -> Response:
        verdict = self.policy(call)
        return _awaited(verdict) if isinstance(verdict, Awaitable) else _required(verdict)


class AsyncPolicyGuard(PolicyGuard):
    """Under `ainvoke` its policy runs on the caller's event loop, where the policy's clients live."""

    async def before_call(self, call: CallRequest, context: GuardContext) -> Verdict:
        verdict = self.policy(call)
        return _required(await verdict if isinstance(verdict, Awaitable) else verdict)


def policy_guards(policy: Policy | Sequence[Policy] | None) -> list[Guard]:
    policies = policy if isinstance(policy, Sequence) else [policy] if policy else []
    if not all(map(callable, policies)):
        raise BuildError(
            "policy must be a function that takes a CallRequest and returns a Verdict, or a list of them. "
            "A Guard goes in guards=."
        )
    return [AsyncPolicyGuard(each) if is_async(each) else PolicyGuard(each) for each in policies]


async def _awaited(verdict: Awaitable[Verdict]) -> Verdict:
    return _required(await verdict)


def _required(verdict: object) -> Verdict:
    """Unlike a guard, a policy cannot pass by returning `None`: a forgotten `return` would allow the call."""
    if not isinstance(verdict, Verdict):
        raise TypeError(f"A policy returned {verdict!r}. Return Verdict.allow(), .deny(reason) or .ask().")
    return verdict
