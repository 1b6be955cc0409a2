"""What the frameworks' tests ask of a recording."""

import os


def same(found, expected):
    assert found == expected, f"{found!r} is not {expected!r}"


def changes(scope, project="."):
    named = ((it, os.path.relpath(it.path, project)) for it in scope.changes)
    lasting = ((it, path) for it, path in named if it.effect != "transient")
    return sorted(f"{it.effect} {path}" for it, path in lasting if not path.startswith(".."))


def work(turn, project="."):
    return {call.id: changes(call, project) for call in turn.calls}


def verdicts(result):
    return [f"{it.verdict} {it.subject}" for it in [*result.verdicts, *result.outcomes]]
