#include "shimreport/drivers/isolate.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int channel; /* in the child */

const char *probe_text(struct probe_result result, const char *name)
{
    const char *value = g_hash_table_lookup(result.values, name);
    return value ? value : "";
}

unsigned long long probe_number(struct probe_result result, const char *name)
{
    return g_ascii_strtoull(probe_text(result, name), NULL, 10);
}

_Noreturn static void be_the_child(int to_parent, void (*work)(const void *task), const void *task)
{
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a kernel that never ends must not outlive us */
    channel = to_parent;
    probe_begin(channel);
    work(task);
    probe_finish();
}

/* False if the child went quiet for too long. */
static bool listen_to(int descriptor, double timeout_seconds, GString *heard)
{
    char bytes[4096];
    struct pollfd watched = {descriptor, POLLIN, 0};
    while (!g_str_has_suffix(heard->str, "finished=1\n")) {
        if (poll(&watched, 1, (int)(1000 * timeout_seconds)) == 0)
            return false;
        ssize_t size = read(descriptor, bytes, sizeof bytes);
        if (size <= 0)
            break;
        g_string_append_len(heard, bytes, size);
    }
    return true;
}

struct probe_result isolate(struct pool *pool, double timeout_seconds,
                            void (*work)(const void *task), const void *task)
{
    struct probe_result result = {pool_table(pool), "could not be started"};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return result;
    fflush(NULL); /* or a driver that calls exit() would write our buffers again */
    pid_t child = fork();
    if (child == 0)
        be_the_child(ends[1], work, task);
    close(ends[1]);
    g_autoptr(GString) heard = g_string_new(NULL);
    bool has_ended = listen_to(ends[0], timeout_seconds, heard);
    close(ends[0]);
    if (child < 0)
        return result;
    int status = 0;
    if (!has_ended)
        kill(child, SIGKILL);
    /* One that is stuck inside the kernel cannot even be killed, so it is not waited for. */
    waitpid(child, &status, has_ended ? 0 : WNOHANG);

    g_auto(GStrv) lines = g_strsplit(heard->str, "\n", 0);
    for (char **line = lines; *line; line++) {
        char *value = strchr(*line, '=');
        if (value)
            g_hash_table_insert(result.values,
                                (char *)pool_printf(pool, "%.*s", (int)(value - *line), *line),
                                (char *)pool_string(pool, value + 1));
    }
    if (!has_ended)
        result.mishap = "hung";
    else if (probe_number(result, "finished"))
        result.mishap = NULL;
    else
        result.mishap =
            pool_printf(pool, "crashed (%s)",
                        WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it called exit");
    return result;
}

/* With the shim, a probe would measure its repairs and not the driver. */
static void remove_shim_from(const char *variable, const char *separators)
{
    g_auto(GStrv) libraries = g_strsplit_set(g_getenv(variable) ?: "", separators, 0);
    g_autoptr(GString) others = g_string_new(NULL);
    for (char **library = libraries; *library; library++) {
        if (!starts_with(base_name(*library), "libgpushim"))
            g_string_append_printf(others, "%s%s", others->len ? ":" : "", *library);
    }
    if (others->len > 0)
        g_setenv(variable, others->str, TRUE);
    else
        g_unsetenv(variable);
}

static void become(const void *command)
{
    char *const *words = command;
    remove_shim_from("LD_PRELOAD", ": ");
    remove_shim_from("OPENCL_LAYERS", ":");
    /* For a shim that has another name, or is in /etc/ld.so.preload. */
    g_setenv("GPUSHIM_TRACE", "off", TRUE);
    g_setenv("GPUSHIM_REPAIR", "off", TRUE);
    dup2(channel, STDOUT_FILENO);
    execv(words[0], words);
    probe_send("unstartable", "%d", errno);
}

struct probe_result isolate_program(struct pool *pool, double timeout_seconds,
                                    const char *const *command)
{
    return isolate(pool, timeout_seconds, become, command);
}

bool isolate_can_load_drivers(void)
{
    return dlopen(NULL, RTLD_LAZY) != NULL;
}

/*
 * The static build's dlopen(). libdw would load its debuginfod client, and with it a second C
 * library, which corrupts the first.
 */
void *refuse_to_load(void) __asm__("__wrap_dlopen");

void *refuse_to_load(void)
{
    return NULL;
}
