#include "runtime/trace_file.h"

#include "base/files.h"
#include "formats/trace.h"
#include "runtime/log.h"
#include "runtime/settings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#define DEFAULT_NAME "gpushim.%e.%p.trace"

enum {
    NUMBERED_NAMES = 20,
    NAMES_TO_TRY = 100,
};

/*
 * No descriptor is kept, since programs close and reuse them. The file's flock() belongs to the
 * first mapping, and so lasts exactly as long as this process image does.
 */
static char *file_path;
static struct stat file_status;

const char *trace_file_path(void)
{
    return file_path;
}

uint32_t trace_file_run(void)
{
    const char *run = secure_getenv(TRACE_RUN_VARIABLE);
    return run ? (uint32_t)strtoul(run, NULL, 10) : 0;
}

static const char *rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                            "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = secure_getenv(variables[i]);
        if (value && *value)
            return value;
    }
    return "0";
}

static void add_as_file_name(struct text *path, const char *name)
{
    for (; *name; name++)
        text_append(path, *name == '/' || (unsigned char)*name <= ' ' ? "_" : name, 1);
}

void trace_file_expand(struct text *path, const char *pattern)
{
    struct utsname system = {0};
    uname(&system);
    for (; *pattern; pattern++) {
        if (pattern[0] != '%' || !pattern[1] || !strchr("pehr%", pattern[1]))
            text_append(path, pattern, 1);
        else if (*++pattern == 'p')
            text_printf(path, "%d", (int)getpid());
        else if (*pattern == 'e')
            add_as_file_name(path, program_invocation_short_name);
        else if (*pattern == 'h')
            add_as_file_name(path, system.nodename);
        else
            add_as_file_name(path, *pattern == 'r' ? rank() : "%");
    }
}

/* Reserves the space first: a store to a mapped hole on a full disk would raise SIGBUS. */
static void *map_chunk(int descriptor, size_t offset)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < offset + TRACE_CHUNK_SIZE) {
        errno = EFBIG;
        return NULL;
    }
    errno = file_reserve(descriptor, (off_t)offset, TRACE_CHUNK_SIZE);
    if (errno != 0)
        return NULL;
    void *chunk =
        mmap(NULL, TRACE_CHUNK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset);
    return chunk == MAP_FAILED ? NULL : chunk;
}

static bool is_named(int descriptor, const char *path, struct stat *status)
{
    struct stat named;
    return fstat(descriptor, status) == 0 && lstat(path, &named) == 0 &&
           named.st_dev == status->st_dev && named.st_ino == status->st_ino;
}

/* A finished trace may be of this process before an exec, or of a run that has yet to read it. */
static bool is_still_wanted(const struct trace_header *old, uint64_t process_id)
{
    uint32_t run = trace_file_run();
    pid_t runner = (pid_t)(old->run & TRACE_RUN_PID_MASK);
    if (old->process_id == process_id || (old->run != 0 && old->run == run))
        return true;
    /* An earlier run may have had the pid that is now ours, or our own run's. */
    return runner != 0 && runner != getpid() && runner != (pid_t)(run & TRACE_RUN_PID_MASK) &&
           (kill(runner, 0) == 0 || errno == EPERM);
}

/* Removes a finished trace. Returns 0, EBUSY if it must stay, or another error. */
static int remove_old_trace(const char *path, uint64_t process_id)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT ? 0 : errno;
    if (!S_ISREG(status.st_mode))
        return EEXIST;
    int descriptor = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || errno == EACCES ? EBUSY : errno;
    struct trace_header old = {0};
    bool is_idle = flock(descriptor, LOCK_EX | LOCK_NB) == 0 && is_named(descriptor, path, &status);
    bool is_foreign = is_idle && read(descriptor, &old, sizeof old) != 0 &&
                      memcmp(old.magic, TRACE_MAGIC, sizeof old.magic) != 0;
    int error = is_foreign ? EEXIST : EBUSY;
    if (is_idle && !is_foreign && !is_still_wanted(&old, process_id))
        error = unlink(path) == 0 ? 0 : errno;
    close(descriptor);
    return error;
}

static void *create_exactly(const char *path, bool may_replace, uint64_t process_id)
{
    errno = may_replace ? remove_old_trace(path, process_id) : 0;
    if (errno != 0)
        return NULL;
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        errno = errno == EEXIST ? EBUSY : errno;
        return NULL;
    }
    /* Another newcomer may have taken the still empty file for an old one. */
    bool taken = (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
                 !is_named(descriptor, path, &file_status);
    void *chunk = taken ? NULL : map_chunk(descriptor, 0);
    int error = taken ? EBUSY : errno;
    if (!chunk && !taken)
        unlink(path);
    close(descriptor);
    errno = error;
    return chunk;
}

/* Nothing, then .PID, .PID-2 and so on. A pid that has been here very often gets the time. */
static void add_suffix(struct text *path, int attempt)
{
    if (attempt > 0)
        text_printf(path, ".%d", (int)getpid());
    if (attempt > 1)
        text_printf(path, "-%" PRIu64, attempt < NUMBERED_NAMES ? (uint64_t)attempt : clock_ns());
}

/* Only the name itself may replace an old trace, never one with a suffix. */
static void *create_near(const char *name, bool may_replace, uint64_t process_id)
{
    const char *extension = strrchr(base_name(name), '.');
    if (!extension)
        extension = name + strlen(name);
    for (int attempt = 0; attempt < NAMES_TO_TRY; attempt++) {
        SCOPED_TEXT(path);
        file_absolute_path(&path, name);
        text_truncate(&path, path.length - strlen(extension));
        add_suffix(&path, attempt);
        text_add(&path, extension);
        errno = ENOMEM;
        void *chunk =
            path.failed ? NULL : create_exactly(path.data, may_replace && attempt == 0, process_id);
        if (chunk)
            file_path = text_take(&path);
        if (chunk || errno != EBUSY)
            return chunk;
    }
    return NULL;
}

static bool is_folder(const struct text *path)
{
    struct stat status;
    return path->length > 0 && (path->data[path->length - 1] == '/' ||
                                (stat(path->data, &status) == 0 && S_ISDIR(status.st_mode)));
}

static void make_last_folder(struct text *path)
{
    char *slash = path->data ? strrchr(path->data, '/') : NULL;
    if (!slash)
        return;
    *slash = '\0';
    mkdir(path->data, 0700);
    *slash = '/';
}

static bool has_pid(const char *pattern)
{
    const char *mark = strchr(pattern, '%');
    while (mark && mark[1] && mark[1] != 'p')
        mark = strchr(mark + 2, '%');
    return mark && mark[1] == 'p';
}

/* One write, so that the entries of processes that start together do not mix. */
static void join_roll(const char *mark, const char *path)
{
    const char *roll = secure_getenv(TRACE_ROLL_VARIABLE);
    int descriptor =
        roll ? open(roll, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    SCOPED_TEXT(entry);
    text_printf(&entry, "%s%s", mark, path);
    file_write(descriptor, text_string(&entry), entry.length + 1);
    close(descriptor);
}

void *trace_file_create(uint64_t process_id)
{
    free(file_path);
    file_path = NULL;
    if (same_word(settings.trace, "off"))
        return NULL;

    SCOPED_TEXT(name);
    bool is_default = settings.trace[0] == '\0';
    trace_file_expand(&name, is_default ? DEFAULT_NAME : settings.trace);
    bool names_a_folder = is_folder(&name);
    if (names_a_folder)
        trace_file_expand(&name,
                          name.data[name.length - 1] == '/' ? DEFAULT_NAME : "/" DEFAULT_NAME);
    if (names_a_folder || trace_file_run())
        make_last_folder(&name);
    /* A name with the pid is meant for one process alone, but containers repeat their pids. */
    bool may_replace = !is_default && !names_a_folder && !has_pid(settings.trace);
    errno = ENOMEM;
    void *chunk = name.failed ? NULL : create_near(name.data, may_replace, process_id);
    if (!chunk && is_default) {
        const char *temporary = secure_getenv("TMPDIR");
        text_truncate(&name, 0);
        text_add(&name, temporary && *temporary ? temporary : "/tmp");
        trace_file_expand(&name, "/" DEFAULT_NAME);
        chunk = name.failed ? NULL : create_near(name.data, false, process_id);
    }
    if (!chunk)
        log_line("cannot write the trace %s: %s. Running on without one.", text_string(&name),
                 errno == EEXIST ? "it exists and is not a trace" : strerror(errno));
    join_roll(chunk ? "" : TRACE_ROLL_FAILED, file_path ? file_path : text_string(&name));
    return chunk;
}

void *trace_file_extend(size_t offset)
{
    struct stat status;
    void *chunk = NULL;
    int descriptor = open(file_path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0 && fstat(descriptor, &status) == 0) {
        errno = ENOENT;
        if (status.st_dev == file_status.st_dev && status.st_ino == file_status.st_ino)
            chunk = map_chunk(descriptor, offset);
    }
    if (!chunk)
        log_line("the trace %s cannot grow: %s. New call sites will be missing from it.", file_path,
                 strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return chunk;
}
