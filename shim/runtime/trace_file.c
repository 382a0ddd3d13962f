#include "runtime/trace_file.h"

#include "base/files.h"
#include "formats/trace.h"
#include "runtime/log.h"
#include "runtime/settings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#define DEFAULT_NAME "gpushim.%e.%p.trace"

enum {
    NAMES_TO_TRY = 100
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
    do
        errno = posix_fallocate(descriptor, (off_t)offset, TRACE_CHUNK_SIZE);
    while (errno == EINTR);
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
        return errno;
    struct trace_header old = {0};
    bool is_idle = flock(descriptor, LOCK_EX | LOCK_NB) == 0 && is_named(descriptor, path, &status);
    bool is_foreign = is_idle && read(descriptor, &old, sizeof old) != 0 &&
                      memcmp(old.magic, TRACE_MAGIC, sizeof old.magic) != 0;
    int error = is_foreign ? EEXIST : EBUSY;
    /* One with our own id is from before an exec. */
    if (is_idle && !is_foreign && old.process_id != process_id)
        error = unlink(path) == 0 ? 0 : errno;
    close(descriptor);
    return error;
}

static void *create_exactly(const char *path, uint64_t process_id)
{
    errno = remove_old_trace(path, process_id);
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

/* Tries x.trace, then x.PID.trace, x.PID-2.trace and so on. */
static void *create_near(const char *name, uint64_t process_id)
{
    const char *extension = strrchr(base_name(name), '.');
    if (!extension)
        extension = name + strlen(name);
    for (int attempt = 0; attempt < NAMES_TO_TRY; attempt++) {
        SCOPED_TEXT(path);
        file_absolute_path(&path, name);
        text_truncate(&path, path.length - strlen(extension));
        if (attempt > 0)
            text_printf(&path, attempt == 1 ? ".%d" : ".%d-%d", (int)getpid(), attempt);
        text_add(&path, extension);
        errno = ENOMEM;
        void *chunk = path.failed ? NULL : create_exactly(path.data, process_id);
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
    if (path->length == 0)
        return false;
    if (path->data[path->length - 1] != '/')
        return stat(path->data, &status) == 0 && S_ISDIR(status.st_mode);
    mkdir(path->data, 0700);
    return true;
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
    if (is_folder(&name))
        trace_file_expand(&name,
                          name.data[name.length - 1] == '/' ? DEFAULT_NAME : "/" DEFAULT_NAME);
    errno = ENOMEM;
    void *chunk = name.failed ? NULL : create_near(name.data, process_id);
    if (!chunk && is_default) {
        const char *temporary = secure_getenv("TMPDIR");
        text_truncate(&name, 0);
        text_add(&name, temporary && *temporary ? temporary : "/tmp");
        trace_file_expand(&name, "/" DEFAULT_NAME);
        chunk = name.failed ? NULL : create_near(name.data, process_id);
    }
    if (!chunk)
        log_line("cannot write the trace %s: %s. Running on without one.", text_string(&name),
                 errno == EEXIST ? "it exists and is not a trace" : strerror(errno));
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
