"""Which of the user's variables a sealed agent is taken to have missed."""

from ancha.runner.agent import Agent
from ancha.runner.lacking import named_in_code
from ancha.spec.files import AgentConfig


def test_only_a_setting_that_the_code_reads_is_missed(tmp_path):
    for name, text in {
        "a.py": 'NAME = "x"  # the MAIL container\nmap(getenv, ["DEBUG", "LOG_LEVEL", "PORT", "CI", "REGION"])',
        "b.js": "const { TEAM, DESK_ID } = process.env; process.env.QUEUE",
        "start": "#!/bin/sh\necho ${ZONE}",
        "Dockerfile": "ENV DEBIAN_FRONTEND=noninteractive",
    }.items():
        (tmp_path / name).write_text(text)
    read = ("DESK_ID", "QUEUE", "REGION", "TEAM", "ZONE")
    others = ("NAME", "MAIL", "container", "DEBUG", "LOG_LEVEL", "PORT", "CI", "ENV", "DEBIAN_FRONTEND")
    agent = Agent(
        run="./start", cwd=tmp_path, config=AgentConfig(), inherited=dict.fromkeys(read + others, "1")
    )
    assert named_in_code(agent, tmp_path) == read
