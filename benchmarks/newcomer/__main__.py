"""What a new user writes by hand to test an ordinary agent, against the agent's own size.

Run `python -m benchmarks.newcomer [FOLDER ...]`. Each folder here is one user's journey:

    agent/       The agent as its author wrote it, with no trace of Ancha. Its bytes are the
                 yardstick, less lock files and manifests.
    journey.sh   Every command that they typed, one to a line, from `ancha init` to `ancha run`.
                 Lines that begin with # are free. It runs in a copy of agent/, with no model key.
    project/     `ancha.yaml` and `ancha/` as they stood in the end. They are laid over the copy just
                 before the first `ancha run`, and what differs from the generated files counts as typed.
    bugs.json    [{"name", "file", "old", "new", "test"}]: each replacement must make that test fail.
    prepare.sh   Optional, and free: installs the agent's own packages in the copy.

Statements are what the tests say: the quoted sentences in journey.sh, and edits under ancha/tests.
Set-up is all the rest: the commands, and edits to ancha.yaml and to worlds.
"""
