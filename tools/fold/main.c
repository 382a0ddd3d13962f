/*
 * gpushim-fold KERNEL [-cl-std=VERSION]
 *
 * Reads preprocessed OpenCL C, and prints the kernel folded so that each work-item runs several.
 * If that cannot be exact it prints "declined: " and why, and exits with 1.
 *
 * With --probe in place of the kernel, it lists the functions of a source instead. See probe.h.
 */
#include "base/files.h"
#include "fold/fold.h"
#include "fold/probe.h"
#include "formats/fold.h"

#include <stdio.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    bool is_probe = count > 1 && strcmp(arguments[1], FOLD_PROBE) == 0;
    if (count < 2 || count > 3 || (arguments[1][0] == '-' && !is_probe) ||
        (count == 3 && !starts_with(arguments[2], "-cl-std="))) {
        fputs("usage: gpushim-fold KERNEL [-cl-std=VERSION] < PREPROCESSED.cl\nThe shim and "
              "shimreport fold run this for you.\n",
              stderr);
        return 2;
    }
    SCOPED_TEXT(source);
    SCOPED_TEXT(answer);
    int error = file_read_rest(STDIN_FILENO, &source);
    if (error) {
        fprintf(stderr, "gpushim-fold: cannot read the source: %s\n", strerror(error));
        return 2;
    }
    const char *standard = count == 3 ? arguments[2] : "-cl-std=CL1.2";
    bool is_done = is_probe ? probe_answer(text_string(&source), standard, &answer)
                            : fold(text_string(&source), arguments[1], standard, &answer);
    if (answer.failed || fputs(text_string(&answer), stdout) < 0 || fflush(stdout) != 0)
        return 2;
    return is_done ? 0 : 1;
}
