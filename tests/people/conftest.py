import pytest

from tests.people.office import Played, write_test


@pytest.fixture
def play(folder):
    def run(turns, *checks, options=None, **test):
        return Played(
            write_test(folder, *checks or ["revealed: [laura.browser]"], **test), turns, **options or {}
        )

    return run
