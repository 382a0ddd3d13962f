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
#include "runtime/locks.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define KIND "building"

static struct crash_mark *marks;
static bool is_exiting;

static void restore_signals(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static sigset_t block_signals(void)
{
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    return mask;
}

/* A signal handler may call exit(), which must not find the lock held by its own thread. */
#define SCOPED_MARKS_LOCK                                                                   \
    ON_SCOPE_EXIT(restore_signals) __attribute__((unused)) sigset_t mask = block_signals(); \
    SCOPED_LOCK(LOCK_CRASH_MARKS)

static void withdraw_at_exit(int status, void *unused)
{
    (void)unused;
    KEEP_ERRNO;
    SCOPED_MARKS_LOCK;
    is_exiting = true;
    for (const struct crash_mark *mark = marks; mark; mark = mark->next) {
        bool is_to_blame = status != 0 && pthread_equal(mark->thread, pthread_self());
        if (mark->process == getpid() && !is_to_blame)
            unlink(mark->path.data);
    }
}

static void watch_exit(void)
{
    on_exit(withdraw_at_exit, NULL);
}

static bool enlist(struct crash_mark *mark)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_exit);
    SCOPED_MARKS_LOCK;
    mark->next = marks;
    marks = mark;
    return !is_exiting;
}

static void delist(const struct crash_mark *mark)
{
    SCOPED_MARKS_LOCK;
    struct crash_mark **link = &marks;
    while (*link != mark)
        link = &(*link)->next;
    *link = mark->next;
}

void crash_mark_set(struct crash_mark *mark, const struct text *key, const char *activity)
{
    bool has_folder = cache_path(&mark->path, KIND, key, true);
    text_add(&mark->path, "-XXXXXX");
    if (!has_folder || mark->path.failed ||
        (mark->descriptor = mkostemp(mark->path.data, O_CLOEXEC)) < 0) {
        text_free(&mark->path);
        return;
    }
    mark->process = getpid();
    mark->thread = pthread_self();
    if (!enlist(mark) || flock(mark->descriptor, LOCK_EX) != 0 ||
        !file_write(mark->descriptor, activity, strlen(activity)))
        crash_mark_clear(mark);
}

void crash_mark_clear(struct crash_mark *mark)
{
    if (mark->path.length == 0)
        return;
    unlink(mark->path.data);
    delist(mark);
    close(mark->descriptor);
    text_free(&mark->path);
}

static bool read_if_abandoned(const char *path, struct text *activity)
{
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
