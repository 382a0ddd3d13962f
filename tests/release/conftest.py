import pytest
from harness import User


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)
