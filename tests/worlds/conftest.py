import pytest

from ancha.people.builtin import embedding
from ancha.people.builtin.models import NoModel
from ancha.people.consulting import mind_for


@pytest.fixture(autouse=True)
def wanted_from_model(monkeypatch):
    """There is no embedding model here. This lists what the judge would have asked it."""
    wanted = []

    def similarity(*texts):
        wanted.append(texts)
        raise NoModel("it is turned off")

    monkeypatch.setattr(embedding, "similarity", similarity)
    mind_for.cache_clear()
    yield wanted
    mind_for.cache_clear()
