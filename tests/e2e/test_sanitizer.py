"""The sanitized runs see a fault that is planted in a fake shim, and no one else's leaks."""

import pytest
import sanitizer

LIBRARY = """#include <stdlib.h>
#include <string.h>
char *volatile kept;
void leaks(void (*driver)(void)) { for (int i = 0; i < 9; i++) kept = strdup("planted"); }
void overruns(void (*driver)(void)) { kept = malloc(1); kept[1] = 0; }
void calls_the_driver(void (*driver)(void)) { driver(); }
"""
PROGRAM = """#include <stdlib.h>
void *volatile lost;
void ENTRY(void (*driver)(void));
static void driver(void) { for (int i = 0; i < 9; i++) lost = malloc(24); }
int main(void) { driver(); ENTRY(driver); }
"""


@pytest.mark.parametrize(
    "entry, status, expected",
    [("leaks", 0, "shim.c:4"), ("overruns", -6, "shim.c:5"), ("calls_the_driver", 0, None)],
)
def test_a_planted_fault(user, entry, status, expected):
    cc = ("cc", "-g", "-fsanitize=address")
    library = user.folder / "libgpushim.so"
    user.run(*cc, "-shared", "-fPIC", user.write("shim.c", LIBRARY), "-o", library, shim=False)
    user.run(*cc, f"-DENTRY={entry}", user.write("app.c", PROGRAM), library, shim=False)
    user.run("./a.out", shim=False, status=status, ASAN_OPTIONS=sanitizer.options(user.folder))
    (log,) = user.folder.glob("asan.*")
    assert "ERROR: " in log.read_text()
    faults = sanitizer.faults(user.folder)
    assert expected in faults if expected else faults == ""
