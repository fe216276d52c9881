"""How many fresh sentences `ancha test new` refuses without a model: `python -m benchmarks.sentences`.

The sentences in blind/sentences.txt are model-written, and no pattern was fitted to them. Keep it so.
Whether a draft says what its sentence meant is not measured here.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from ancha.authoring.acme import world_text
from ancha.authoring.drafting import new_test
from ancha.spec.problems import AnchaError
from ancha.spec.project import Project

TOOLS = "slack github pagerduty jira linear gmail google-drive okta stripe hubspot salesforce notion"


def main() -> None:
    sentences = (Path(__file__).parent / "blind/sentences.txt").read_text().splitlines()
    refused = 0
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "ancha/worlds").mkdir(parents=True)
        (root / "ancha.yaml").write_text("version: 2\nagent: { input: per_event }\n")
        (root / "ancha/worlds/acme.yaml").write_text(world_text(TOOLS.split()))
        for sentence in sentences:
            try:
                new_test(Project.around(root), sentence, model="builtin")
            except AnchaError:
                refused += 1
    print(f"of {len(sentences)} sentences, {refused} are refused")


if __name__ == "__main__":
    main()
