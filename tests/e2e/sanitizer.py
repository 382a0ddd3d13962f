"""Reads AddressSanitizer's reports, and picks out the leaks that are the shim's own.

Drivers, interpreters and the test programs all leak. LeakSanitizer's suppressions cannot leave
them out, because they match any frame, and the shim's stacks pass through the same libraries. So it
reports every leak to a file, and one counts if the shim itself asked for the memory.

Stacks follow frame pointers, which the C library lacks. So a leak of what it allocates on the
shim's behalf, as in getcwd(), has no caller and is missed. strdup() is seen.
"""

import re
import subprocess

FRAME = re.compile(r"#\d+ 0x\w+ +\((.*)\+(0x\w+)\)")
ALLOCATORS = re.compile(r"/(libasan|libc)\.so")


def options(folder):
    """For ASAN_OPTIONS. A leak leaves the exit status alone, and any other error aborts."""
    return (
        f"detect_leaks=1:log_path='{folder}/asan':symbolize=0:exitcode=0:abort_on_error=1"
        ":handle_segv=0:alloc_dealloc_mismatch=0"
        # The shim has no C++, and Oclgrind deletes an image as if it were a buffer.
        ":new_delete_type_mismatch=0"
        # Or the leak check may misjudge a loaded library's thread-local storage, and crash.
        ":intercept_tls_get_addr=0"
    )


def _is_from_the_shim(leak):
    """A frame in a driver that has been unloaded has no module, but is a caller all the same."""
    callers = [frame for frame in re.findall(r"#\d+ .*", leak) if not ALLOCATORS.search(frame)]
    return bool(callers) and "/libgpushim.so+" in callers[0]


def _with_lines(report):
    def place(frame):
        command = ["addr2line", "--functions", "--pretty-print", "-e", *frame.groups()]
        return (
            f"{frame[0]} {subprocess.run(command, capture_output=True, text=True).stdout.strip()}"
        )

    return FRAME.sub(place, report)


def faults(folder):
    """The memory errors and the shim's leaks, from every process that had options(folder)."""
    found = []
    for path in folder.glob("asan.*"):
        log = path.read_text(errors="replace")
        if re.search("ERROR: AddressSanitizer|fatal error", log):
            found.append(log)
        leaks = re.findall(r"^(?:Direct|Indirect) leak of .*\n(?: +#.*\n)*", log, re.M)
        found += filter(_is_from_the_shim, leaks)
    return "\n".join(map(_with_lines, found))
