import precompiler
import pytest
import sanitizer
from drivers import BOARDS_ON_OCLGRIND, Driver
from harness import POCL_VARIABLES, PRELOAD, SANITIZE, User


@pytest.fixture(scope="session")
def precompiler_socket():
    with precompiler.running(POCL_VARIABLES) as path:
        yield path


@pytest.fixture
def user(request, tmp_path):
    user = User(tmp_path)
    engine = request.node.get_closest_marker("engine")
    if engine and engine.args == ("oclgrind",) and "driver" not in request.fixturenames:
        user.env.update(BOARDS_ON_OCLGRIND)
    else:
        user.env["SIMBOARD_PRECOMPILER"] = request.getfixturevalue("precompiler_socket")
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
        pytest.param("pocl", marks=pytest.mark.unsanitized),  # Oclgrind takes the same paths
        "oclgrind",
        pytest.param("rusticl", marks=pytest.mark.other_drivers),
        pytest.param("intel", marks=pytest.mark.other_drivers),
    ]
)
def driver(request, user):
    return Driver(request.param, user)
