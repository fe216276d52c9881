"""Secrets that another process is changing."""

from ancha.spec.project import Project
from ancha.workspace.vault import Vault


def test_a_secret_that_is_deleted_while_they_are_read_spoils_no_other(folder, tmp_path_factory, monkeypatch):
    vault = Vault(Project.around(folder.path), tmp_path_factory.mktemp("data") / "secrets")
    vault.set("KEPT", b"correct horse")
    monkeypatch.setattr(vault, "names", lambda: ["GONE", "KEPT"])
    assert vault.values() == {"KEPT": "correct horse"}
