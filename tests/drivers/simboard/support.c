#include "drivers/simboard/simboard.h"

#include <stdarg.h>
#include <stdio.h>

cl_icd_dispatch pocl;

_Noreturn void give_up(const char *problem, const char *what)
{
    fprintf(stderr, "simboard: %s: %s\n", problem, what);
    abort();
}

void witness(const char *format, ...)
{
    const char *path = getenv("SIMBOARD_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (!log)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(log, format, arguments);
    va_end(arguments);
    fclose(log);
}

cl_int answer(const void *data, size_t length, size_t size, void *value, size_t *needed)
{
    if (value && size < length)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, length);
    if (needed)
        *needed = length;
    return CL_SUCCESS;
}
