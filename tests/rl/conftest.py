import shutil

import pytest


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """The folder of a short run that nothing disturbed. Tests only read it."""
    from rl.toys import short_config

    import agrl

    folder = tmp_path_factory.mktemp("unbroken") / "run"
    agrl.train(short_config(out=folder))
    return folder


@pytest.fixture
def finished(unbroken, tmp_path):
    """A copy of that run to tamper with."""
    return shutil.copytree(unbroken, tmp_path / "finished")


@pytest.fixture
def in_float32(monkeypatch):
    """Images are learned from as on a processor that has no bfloat16."""
    monkeypatch.setattr("agrl.agent.linear._HAS_BFLOAT16", False)
