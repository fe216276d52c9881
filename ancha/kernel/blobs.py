"""Bytes that are too big or too raw for the log, kept beside it under their hash."""

import re
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

_NAME = re.compile(r"[0-9a-f]{40,64}")


class Blobs:
    """An attempt writes to its folder, and also reads its seed's. A seed has no folder."""

    def __init__(self, folder: Path | None, shared: dict[str, bytes]) -> None:
        self.folder, self.shared = folder, shared
        self.mask: Callable[[bytes], bytes] = bytes  # takes out what differs between two runs

    def put(self, content: bytes, name: str | None = None) -> str:
        """Store bytes under their SHA-256, or under a hash that they already have."""
        name = name or sha256(content).hexdigest()
        if self.folder is None:
            self.shared[name] = content
        elif name not in self:
            self.folder.mkdir(exist_ok=True)
            draft = self.folder.with_name(".blob")  # so that no part of one ever lies under its name
            try:
                draft.write_bytes(content)
                draft.replace(self.folder / name)
            except OSError:
                draft.unlink(missing_ok=True)
                raise
        return name

    def masked(self, content: bytes) -> dict[str, str]:
        """For a call's arguments, if `content` holds a mark or a secret: what the digest takes it for."""
        plain = self.mask(content)
        return {} if plain == content else {"masked": sha256(plain).hexdigest()[:24]}

    def __contains__(self, name: str) -> bool:
        # The name may come from an agent, so it must look like a hash before it becomes a path.
        return name in self.shared or bool(
            self.folder and _NAME.fullmatch(name) and (self.folder / name).exists()
        )

    def __getitem__(self, name: str) -> bytes:
        if name in self.shared or self.folder is None or name not in self:
            return self.shared[name]
        return (self.folder / name).read_bytes()
