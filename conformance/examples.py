"""Compare Runa with the reference on the reference crate's own examples and tests."""

from collections import Counter

from conformance.cases import Case, crate_cases
from conformance.reference import Ending, Reference, Run
from conformance.runa import run_in_runa, sure_failures

TARGET = 0.99


def compare_examples(reference: Reference) -> bool:
    """Print each failure and a table by module. True when the target is met."""
    total: Counter[str] = Counter()
    valid: Counter[str] = Counter()
    passed: Counter[str] = Counter()
    for case in crate_cases(reference.crate):
        total[case.group] += 1
        expected = reference.run(case.text, calls_main=case.calls_main)
        if expected.ending is not (Ending.RUNTIME_ERROR if case.should_fail else Ending.FINISHED):
            continue
        valid[case.group] += 1
        if problem := problem_with(case, expected):
            print(f"{case.name}: {problem}")
        else:
            passed[case.group] += 1

    print(f"\n{'module':<12}{'cases':>7}{'rune passes':>13}{'runa passes':>13}")
    rows = [(group, total[group], valid[group], passed[group]) for group in sorted(total)]
    for row in [*rows, ("all", total.total(), valid.total(), passed.total())]:
        print("{:<12}{:>7}{:>13}{:>13}".format(*row))
    share = passed.total() / valid.total()
    print(f"\nRuna passes {share:.1%} of what the reference passes; the target is {TARGET:.0%}.")
    return share >= TARGET


def problem_with(case: Case, expected: Run) -> str | None:
    actual = run_in_runa(case.text, calls_main=case.calls_main)
    if actual.ending is not expected.ending:
        return f"{actual.ending.value}: {actual.error}"
    if expected.ending is Ending.FINISHED and (alarms := sure_failures(case.text)):
        return f"a false alarm: {alarms[0]}"
    # The reference prints objects and sets in an order that changes from run to run.
    unordered = expected.output.startswith("{")
    if actual.output == expected.output or (
        unordered and sorted(actual.output) == sorted(expected.output)
    ):
        return None
    return f"printed {actual.output!r}, not {expected.output!r}"
