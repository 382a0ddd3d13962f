#include "shimreport/read/live.h"

#include "base/files.h"
#include "formats/trace.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum trace_state live_state_of(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT ? TRACE_ABSENT : TRACE_UNREADABLE;
    struct trace_header header = {0};
    enum trace_state state = TRACE_UNREADABLE;
    bool is_read = pread(descriptor, &header, sizeof header, 0) >= 0;
    if (is_read && memcmp(header.magic, TRACE_MAGIC, sizeof header.magic) == 0) {
        bool is_locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        state = is_locked && !(header.flags & TRACE_EXITED) ? TRACE_LIVE : TRACE_FINISHED;
    }
    if (is_read && (!header.magic[0] || (state == TRACE_LIVE && !header.end)))
        state = TRACE_ABSENT;
    close(descriptor);
    return state;
}

static const char *read_about(unsigned pid, const char *name, struct text *contents)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
    file_read(path, contents, NULL);
    return text_string(contents);
}

bool live_is_running(unsigned pid)
{
    SCOPED_TEXT(status);
    const char *end_of_name = strrchr(read_about(pid, "stat", &status), ')');
    return end_of_name && !starts_with(end_of_name, ") Z");
}

bool live_has_lost(unsigned pid, const char *path)
{
    SCOPED_TEXT(maps);
    g_autofree char *mapping = g_strdup_printf("/%s (deleted)\n", base_name(path));
    return strstr(read_about(pid, "maps", &maps), mapping) != NULL;
}

static bool are_one_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

char *live_trace_of(unsigned pid)
{
    SCOPED_TEXT(maps);
    read_about(pid, "maps", &maps);
    g_auto(GStrv) lines = g_strsplit(text_string(&maps), "\n", 0);
    for (char **line = lines; *line; line++) {
        const char *file = strchr(*line, '/');
        if (!file || !strstr(*line, " rw-s "))
            continue;
        /* A container has a root of its own. Device nodes are mapped too, and are not opened. */
        g_autofree char *inside = g_strdup_printf("/proc/%u/root%s", pid, file);
        bool is_inside = g_file_test(inside, G_FILE_TEST_EXISTS) && !are_one_file(inside, file);
        const char *trace = is_inside ? inside : file;
        if (g_file_test(trace, G_FILE_TEST_IS_REGULAR) && live_state_of(trace) == TRACE_LIVE)
            return g_strdup(trace);
    }
    return NULL;
}

static bool writes(unsigned pid, const char *path)
{
    g_autofree char *trace = live_trace_of(pid);
    return trace && are_one_file(trace, path);
}

unsigned live_pid_of(const char *path, unsigned own_pid)
{
    if (writes(own_pid, path))
        return own_pid;
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        unsigned pid = (unsigned)g_ascii_strtoull(name, NULL, 10);
        if (pid && writes(pid, path))
            return pid;
    }
    return 0;
}
