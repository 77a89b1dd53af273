import pytest

from taskwarden.team.layout import lay_out
from tests.team.clone import Clone


@pytest.fixture
def new_clone(tmp_path):
    made = []

    def make(name, **options):
        made.append(clone := Clone(tmp_path.resolve(), name, **options))
        if not (clone.root / ".agent-coordination").exists():
            lay_out(clone.checkout())
            clone.write("README.md", "A project\n")
            clone.publish("Start")
        return clone

    yield make
    for clone in made:
        clone.close()


@pytest.fixture
def clone(new_clone):
    return new_clone("first")
