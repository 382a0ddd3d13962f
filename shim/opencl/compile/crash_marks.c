/*
 * A compiler runs inside the host, and one that crashes takes the host with it. So before the shim
 * hands a driver code of its own, it writes a file, which it removes when the driver has returned.
 *
 * Each attempt has its own file, and holds flock() on it. The kernel drops that lock when the
 * process dies, in any way and in any PID namespace. The file is locked before it is written and
 * removed before it is unlocked. So one that is linked, unlocked and not empty is a dead process's.
 *
 * exit() removes the marks of other threads, which were merely overtaken. The exiting thread's own
 * mark stays if the status is not 0, since that is how LLVM gives up. Nothing can tell a crash from
 * SIGKILL or Ctrl-C without handling the host's signals, so the reason names both.
 */
#include "opencl/compile/crash_marks.h"

#include "base/files.h"
#include "runtime/cache.h"
#include "runtime/exiting.h"
#include "runtime/host.h"
#include "runtime/locks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define KIND "building"

struct mark_file {
    struct mark_file *next;
    struct text path;
    int descriptor;
    pid_t process;
    pthread_t thread;
};

static struct mark_file *marks;
static bool is_exiting;

static void withdraw_at_exit(int status)
{
    KEEP_ERRNO;
    SCOPED_LOCK(LOCK_CRASH_MARKS);
    is_exiting = true;
    for (const struct mark_file *mark = marks; mark; mark = mark->next) {
        bool is_to_blame = status != 0 && pthread_equal(mark->thread, pthread_self());
        if (mark->process == getpid() && !is_to_blame)
            unlink(mark->path.data);
    }
}

static void watch_exit(void)
{
    exiting_add_handler(withdraw_at_exit);
}

static bool enlist(struct mark_file *mark)
{
    RUN_ONCE(watch_exit);
    SCOPED_LOCK(LOCK_CRASH_MARKS);
    mark->next = marks;
    marks = mark;
    return !is_exiting;
}

static void delist(const struct mark_file *mark)
{
    SCOPED_LOCK(LOCK_CRASH_MARKS);
    struct mark_file **link = &marks;
    while (*link != mark)
        link = &(*link)->next;
    *link = mark->next;
}

static void remove_file(void *context)
{
    struct mark_file *file = context;
    if (file->process == getpid())
        unlink(file->path.data);
    delist(file);
    close(file->descriptor);
    text_free(&file->path);
    free(file);
}

void crash_mark_set(struct crash_mark *mark, const struct text *key, const char *activity)
{
    SCOPED_UNINTERRUPTED;
    SCOPED_TEXT(path);
    bool has_folder = cache_path(&path, KIND, key, true);
    text_add(&path, "-XXXXXX");
    struct mark_file *file = has_folder && !path.failed ? malloc(sizeof *file) : NULL;
    int descriptor = file ? mkostemp(path.data, O_CLOEXEC) : -1;
    if (descriptor < 0) {
        free(file);
        return;
    }
    *file = (struct mark_file){NULL, path, descriptor, getpid(), pthread_self()};
    path = (struct text){0};
    mark->file = claim_begin(CLAIM_PRIVATE, remove_file, file);
    if (!enlist(file) || flock(descriptor, LOCK_EX) != 0 ||
        !file_write(descriptor, activity, strlen(activity)))
        crash_mark_clear(mark);
}

void crash_mark_clear(struct crash_mark *mark)
{
    if (!mark->file.object)
        return;
    SCOPED_UNINTERRUPTED;
    claim_undo(&mark->file);
    *mark = (struct crash_mark){0};
}

static bool read_if_abandoned(const char *path, struct text *activity)
{
    SCOPED_UNINTERRUPTED;
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (descriptor < 0)
        return false;
    bool is_abandoned = flock(descriptor, LOCK_SH | LOCK_NB) == 0 &&
                        fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                        status.st_nlink > 0 && status.st_size > 0;
    if (is_abandoned)
        file_read_rest(descriptor, activity);
    close(descriptor);
    return is_abandoned;
}

bool crash_mark_explain(const struct text *key, struct text *reason)
{
    SCOPED_TEXT(path);
    SCOPED_TEXT(pattern);
    glob_t files;
    if (!cache_path(&path, KIND, key, false))
        return false;
    text_printf(&pattern, "%s-*", base_name(path.data));
    text_truncate(&path, (size_t)(base_name(path.data) - path.data) - 1);
    if (pattern.failed || !file_find(path.data, pattern.data, &files))
        return false;
    bool is_found = false;
    for (size_t i = 0; i < files.gl_pathc && !is_found; i++) {
        SCOPED_TEXT(activity);
        is_found = read_if_abandoned(files.gl_pathv[i], &activity);
        if (is_found)
            text_printf(reason,
                        "an earlier process crashed or was killed while it was %.100s, and left "
                        "the mark %s",
                        text_string(&activity), files.gl_pathv[i]);
    }
    globfree(&files);
    return is_found;
}
