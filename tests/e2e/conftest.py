import precompiler
import pytest
import sanitizer
from drivers import Driver
from harness import POCL_VARIABLES, PRELOAD, SANITIZE, User


@pytest.fixture(scope="session")
def precompiler_socket():
    with precompiler.running(POCL_VARIABLES) as path:
        yield path


@pytest.fixture
def user(tmp_path, precompiler_socket):
    user = User(tmp_path)
    user.env["SIMBOARD_PRECOMPILER"] = precompiler_socket
    yield user
    faults = sanitizer.faults(tmp_path)
    if faults:
        pytest.fail(faults, pytrace=False)


@pytest.fixture
def runner(user):
    """With a sanitizer, the command needs its runtime ahead of the shim."""
    if SANITIZE:
        user.env.update(LD_PRELOAD=PRELOAD.split(":")[0], ASAN_OPTIONS="detect_leaks=0")
    return user


# The README's test command needs only the first two. make test-drivers runs the others.
@pytest.fixture(
    params=[
        "pocl",
        "oclgrind",
        pytest.param("rusticl", marks=pytest.mark.other_drivers),
        pytest.param("intel", marks=pytest.mark.other_drivers),
    ]
)
def driver(request, user):
    return Driver(request.param, user)
