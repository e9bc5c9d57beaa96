"""A target has `check(data)`, which raises on a finding, and `seeds()`, the inputs to start from.

It may have `mutate(data, random)` too. None imports atheris, so tests can replay findings.
"""

NAMES = (
    "rune",
    "format_strings",
    "json_values",
    "dap_frames",
    "rivumi",
    "recordings",
    "replay_tokens",
    "backups",
    "manifests",
    "host_modules",
    "projects",
)
