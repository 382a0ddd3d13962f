#include "base/files.h"

#include "base/signals.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 256 * 1024 * 1024,
    READ_STEP = 16 * 1024
};

int file_read_rest(int descriptor, struct text *contents)
{
    for (;;) {
        size_t length = contents->length;
        char *room = text_extend(contents, READ_STEP);
        if (!room)
            return ENOMEM;
        ssize_t got = read(descriptor, room, READ_STEP);
        text_truncate(contents, length + (got > 0 ? (size_t)got : 0));
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return errno;
    }
}

bool file_read(const char *path, struct text *contents, struct stat *status)
{
    struct stat own_status;
    if (!status)
        status = &own_status;
    /* A handler that jumped away would leave the file open. */
    ON_SCOPE_EXIT(signals_restore) sigset_t mask;
    signals_hold(&mask);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return false;
    int error;
    if (fstat(descriptor, status) != 0)
        error = errno;
    else if (!S_ISREG(status->st_mode))
        error = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    else if (status->st_size > LARGEST_FILE)
        error = EFBIG;
    else
        error = file_read_rest(descriptor, contents);
    close(descriptor);
    errno = error;
    return error == 0;
}

const char *file_read_into(struct arena *arena, const char *path, struct stat *status)
{
    struct text contents = {0};
    if (!file_read(path, &contents, status) || strlen(text_string(&contents)) != contents.length)
        contents.failed = true;
    return arena_adopt(arena, &contents);
}

static int write_all(int descriptor, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t written = write(descriptor, data, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return written < 0 ? errno : EIO;
        data += written;
        size -= (size_t)written;
    }
    return 0;
}

bool file_write(int descriptor, const void *data, size_t size)
{
    sigset_t signals;
    sigset_t mask;
    sigset_t pending;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &mask);
    sigpending(&pending);

    int error = write_all(descriptor, data, size);

    /* Swallow the signal that we caused, unless the program already had one coming. */
    int raised = error == EPIPE ? SIGPIPE : SIGXFSZ;
    if ((error == EPIPE || error == EFBIG) && !sigismember(&pending, raised)) {
        sigemptyset(&signals);
        sigaddset(&signals, raised);
        sigtimedwait(&signals, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = error;
    return error == 0;
}

static int write_zeros(int descriptor, off_t offset, size_t size)
{
    static const char zeros[4096];
    if (lseek(descriptor, offset, SEEK_SET) < 0)
        return errno;
    int error = 0;
    for (size_t done = 0; !error && done < size; done += sizeof zeros)
        error = write_all(descriptor, zeros, MIN(sizeof zeros, size - done));
    return error;
}

int file_reserve(int descriptor, off_t offset, size_t size)
{
    int error;
    do
        error = posix_fallocate(descriptor, offset, (off_t)size);
    while (error == EINTR);
    /* On a file system that cannot reserve, such as UBIFS, glibc writes instead. musl does not. */
    return error == EOPNOTSUPP ? write_zeros(descriptor, offset, size) : error;
}

bool file_find(const char *folder, const char *pattern, glob_t *found)
{
    SCOPED_TEXT(path);
    for (; *folder; folder++)
        text_printf(&path, strchr("*?[\\", *folder) ? "\\%c" : "%c", *folder);
    text_printf(&path, "/%s", pattern);
    return !path.failed && glob(path.data, 0, NULL, found) == 0;
}

bool file_user_folder(struct text *path, const char *variable, const char *under_home)
{
    /* A relative path would load from the working folder, and XDG says to ignore it. */
    const char *folder = secure_getenv(variable);
    const char *home = secure_getenv("HOME");
    if (folder && folder[0] == '/')
        text_add(path, folder);
    else if (home && home[0] == '/')
        text_printf(path, "%s/%s", home, under_home);
    else
        return false;
    return !path->failed;
}

void file_absolute_path(struct text *path, const char *name)
{
    char *folder = name[0] == '/' ? NULL : getcwd(NULL, 0);
    if (folder)
        text_printf(path, "%s/", strcmp(folder, "/") == 0 ? "" : folder);
    text_add(path, name);
    free(folder);
}

void file_command_line(struct text *command)
{
    if (!file_read("/proc/self/cmdline", command, NULL) || command->length == 0) {
        text_add(command, program_invocation_name);
        return;
    }
    text_truncate(command, command->length - 1);
    for (size_t i = 0; i < command->length; i++) {
        if (command->data[i] == '\0')
            command->data[i] = ' ';
    }
}

void file_mapped_at(struct text *path, uintptr_t address)
{
    SCOPED_TEXT(maps);
    file_read("/proc/self/maps", &maps, NULL);
    for (const char *line = text_string(&maps); *line; line += *line == '\n') {
        const char *end = strchrnul(line, '\n');
        const char *file = memchr(line, '/', (size_t)(end - line));
        char *dash;
        if (file && strtoull(line, &dash, 16) <= address && address < strtoull(dash + 1, NULL, 16))
            text_append(path, file, (size_t)(end - file));
        line = end;
    }
}
