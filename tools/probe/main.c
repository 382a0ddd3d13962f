/*
 * gpushim-probe PROBE [WORD]...
 *
 * Asks the drivers one thing for shimreport doctor, and prints lines of name=value. A static
 * shimreport cannot load a driver, and a dynamic one needs libraries that old boards lack. This
 * program needs only the C library, so it runs wherever the shim does. It judges nothing.
 */
#include "common/opencl.h"
#include "probe/probes.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void list_platforms(char **words)
{
    probe_platforms(words);
}

static void describe_device(char **words)
{
    probe_device(&(unsigned){number_in(words[0])});
}

static const struct {
    const char *name;
    const char *usage;
    int least_words;
    void (*run)(char **words);
} probes[] = {
    {"system", "", 0, probe_system},
    {"account", "GROUP_ID", 1, probe_account},
    {"library", "NAME", 1, probe_library},
    {"driver", "NAME", 1, probe_driver},
    {"platforms", "", 0, list_platforms},
    {"gpu", "LIBRARY", 1, probe_gpu},
    {"device", "DEVICE", 1, describe_device},
    {"groups", "DEVICE light|heavy LARGEST", 3, probe_group_sizes},
    {"extension", "DEVICE half|double", 2, probe_extension},
    {"cuda", "DEVICE [ATTRIBUTE]...", 1, probe_cuda},
};

int main(int count, char **arguments)
{
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        if (count < 2 + probes[i].least_words || strcmp(arguments[1], probes[i].name) != 0)
            continue;
        /* What a driver prints must not be taken for a result. */
        int results = dup(STDOUT_FILENO);
        ioctl(results, FIOCLEX); /* the armhf build's fcntl() would need glibc 2.28 */
        probe_begin(results);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        probes[i].run(arguments + 2);
        probe_finish();
    }
    fputs("shimreport doctor runs this for you. Usage:\n", stderr);
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        fprintf(stderr, "  " PROBE_TOOL " %s %s\n", probes[i].name, probes[i].usage);
    return 2;
}
