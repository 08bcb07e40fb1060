"""A pytest plugin that shuffles tests by a seed, keeping those of one file together."""

import os
import random
from typing import Any


def pytest_collection_finish(session: Any) -> None:
    """Reorder last of all, after every other plugin has selected and sorted."""
    generator = random.Random(os.environ["TRUEKILL_SHUFFLE"])
    files: dict[str, list[Any]] = {}
    for item in sorted(session.items, key=lambda item: item.nodeid):
        files.setdefault(item.nodeid.partition("::")[0], []).append(item)
    groups = list(files.values())
    generator.shuffle(groups)
    for group in groups:
        generator.shuffle(group)
    session.items[:] = [item for group in groups for item in group]
