#include "runtime/log.h"

#include "base/files.h"
#include "base/hash.h"
#include "runtime/locks.h"
#include "runtime/settings.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MOST_LINES_OF_A_KIND = 100,
    KINDS = 256,
};

static struct stat original_stderr;
static _Atomic bool has_started;
static char early_lines[1024]; /* under LOCK_EARLY_LINES */

/* The lines of one kind are those with one format. */
static struct {
    const char *_Atomic format;
    _Atomic unsigned printed;
} kinds[KINDS];

static void stat_stderr(void)
{
    KEEP_ERRNO;
    fstat(STDERR_FILENO, &original_stderr);
}

__attribute__((constructor)) static void remember_stderr(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, stat_stderr);
}

/* A program that closed stderr may since have opened a file of its own as descriptor 2. */
static bool stderr_is_unchanged(void)
{
    struct stat now;
    remember_stderr();
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == original_stderr.st_dev &&
           now.st_ino == original_stderr.st_ino;
}

/* No heap: the line may be about having run out of it. */
__attribute__((format(printf, 1, 0))) static void print(const char *format, va_list arguments)
{
    KEEP_ERRNO;
    SCOPED_NO_CANCEL; /* dlopen() and emulated functions have the program's cancellation */
    char line[1024] = "gpushim: ";
    size_t length = strlen(line);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    for (; line[length]; length++) {
        unsigned char byte = (unsigned char)line[length];
        bool is_c1_control = (unsigned char)line[length - 1] == 0xC2 && byte >= 0x80 && byte < 0xA0;
        if (byte < ' ' || byte == 0x7F || is_c1_control)
            line[length] = '?';
    }
    line[length++] = '\n';
    if (stderr_is_unchanged())
        file_write(STDERR_FILENO, line, length);
}

PRINTF_LIKE(1) static void print_notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

/* Counts a line against the cap on its kind. The first that is left out gets a notice instead. */
static bool is_within_cap(const char *format)
{
    static atomic_flag has_said_so = ATOMIC_FLAG_INIT;
    size_t at = hash_pointer(format) % KINDS;
    for (size_t tried = 0; tried < KINDS; tried++, at = (at + 1) % KINDS) {
        const char *found = NULL;
        if (atomic_compare_exchange_strong(&kinds[at].format, &found, format) || found == format)
            break;
    }
    if (kinds[at].printed < MOST_LINES_OF_A_KIND && ++kinds[at].printed <= MOST_LINES_OF_A_KIND)
        return true;
    if (!atomic_flag_test_and_set(&has_said_so))
        print_notice("each kind of line is printed %d times at most, so some are left out from "
                     "here on. The trace still counts everything, and GPUSHIM_LOG=verbose prints "
                     "every line.",
                     MOST_LINES_OF_A_KIND);
    return false;
}

/* Until the first GPU call nothing is printed, and it is not known whether the user wants it. */
__attribute__((format(printf, 1, 0))) static bool hold_back(const char *format, va_list arguments)
{
    if (has_started)
        return false;
    SCOPED_LOCK(LOCK_EARLY_LINES);
    size_t length = strlen(early_lines);
    if (!has_started && length + 2 < sizeof early_lines) {
        vsnprintf(early_lines + length, sizeof early_lines - length - 1, format, arguments);
        early_lines[strlen(early_lines)] = '\n';
    }
    return !has_started;
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!hold_back(format, arguments) &&
        (settings.log >= LOG_VERBOSE || (settings.log == LOG_NORMAL && is_within_cap(format))))
        print(format, arguments);
    va_end(arguments);
}

void log_detail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (settings.log >= LOG_VERBOSE)
        print(format, arguments);
    va_end(arguments);
}

void log_lines(const char *lines)
{
    while (*lines) {
        const char *end = strchrnul(lines, '\n');
        log_line("%.*s", (int)(end - lines), lines);
        lines = *end ? end + 1 : end;
    }
}

void log_start(void)
{
    {
        SCOPED_LOCK(LOCK_EARLY_LINES);
        has_started = true;
    }
    log_lines(early_lines);
}
