"""The verdict of one call, from what its process used and what it sent back."""

from collections.abc import Callable
from typing import Any

from judge.functions.compare import not_integer
from judge.functions.spec import Spec
from judge.judging.result import Verdict
from judge.judging.verdict import Decision, crash, over_limit, unless_starved
from judge.languages.wire import Kind, Reply
from judge.sandbox.jobs import Limits
from judge.sandbox.machine import FILE_SIZE, MEMORY, OPEN_FILES, TASKS
from judge.sandbox.process import Run
from judge.text import excerpt, listing

ADVICE = {
    "refused": "A solution may not use files, sockets or other processes. Plain threads are fine.",
    "unknown": "A solution is one file, so it cannot import others of your own either.",
}


def decide(
    spec: Spec,
    limits: Limits,
    stack_mb: int,
    run: Run,
    reply: Reply,
    check: Callable[[tuple[Any, ...]], Decision],
) -> Decision:
    """The order of these tests is the order of precedence. `check` compares the values."""
    story = "\n".join(filter(None, [reply.details or reply.reason, ADVICE.get(reply.note)]))
    if reply.kind is Kind.MISSING:
        return Decision(Verdict.CE, reply.reason, reply.details)
    if reply.kind is Kind.IMPORT:
        return Decision(Verdict.RV, f"{reply.reason}. {import_rule(spec)}", ADVICE.get(reply.note, ""))
    excess = over_limit(run.usage, limits)
    if reply.kind is Kind.MEMORY and not (excess and excess.verdict is Verdict.MLE):
        reason = f"it asked for far more than the limit of {limits.memory_mb:,} MB"
        return unless_starved(run, Decision(Verdict.MLE, reason, story), [MEMORY])
    if excess:
        whereabouts = reply.reason if reply.kind is Kind.STOPPED else ""
        return excess._replace(details=f"{excess.details} {whereabouts}".strip())
    if reply.kind in (Kind.RAISED, Kind.EXHAUSTED):
        raised = Decision(Verdict.RE, "it raised an exception", story)
        return (
            raised
            if reply.kind is Kind.RAISED
            else unless_starved(run, raised, [FILE_SIZE, MEMORY, TASKS, OPEN_FILES])
        )
    if reply.kind is Kind.UNUSABLE:
        return Decision(Verdict.WA, reply.reason)
    if reply.kind is not Kind.VALUES or run.usage.exit_code:
        return _without_answer(run, stack_mb)
    return _with_types(spec, reply, check(reply.values))


def import_rule(spec: Spec) -> str:
    forbidden = [name for name in spec.rules.forbidden_imports if name != "numpy"]
    allowed = (
        "the standard library"
        if "numpy" in spec.rules.forbidden_imports
        else "NumPy and the standard library"
    )
    return f"Only {allowed} may be imported" + (
        f", and not {listing(forbidden, 'or')}." if forbidden else "."
    )


def type_fault(spec: Spec, reply: Reply) -> str | None:
    for output, got, form in zip(spec.outputs, reply.values, reply.forms, strict=True):
        if output.numpy_array and form not in ("array", "value"):
            return f"{output.name} is a {form}, but must be a NumPy array"
        if fault := not_integer(output, got):
            return fault
    return None


def _without_answer(run: Run, stack_mb: int) -> Decision:
    decision = crash(run, stack_mb, has_driver=True) or Decision(Verdict.RE, "it exited with status 0")
    if run.usage.exit_code is None:
        decision = Decision(Verdict.RE, "it wrote to the judge's own descriptors")
    if (run.usage.exit_code or 0) >= 0:
        decision = decision._replace(reason=f"{decision.reason} and gave no answer")
    printed = f"It printed:\n{excerpt(run.printed.strip(), lines=8)}" if run.printed.strip() else ""
    return decision._replace(details=printed)


def _with_types(spec: Spec, reply: Reply, values: Decision) -> Decision:
    if not (fault := type_fault(spec, reply)):
        return values
    if values.verdict is Verdict.AC or values.reason == fault:
        return Decision(Verdict.WA, fault)
    return values._replace(
        reason=f"{fault}. The values are wrong too:", details=f"{values.reason}\n{values.details}"
    )
