/* All access goes through a descriptor of the folder, and no link is followed. */
#include "opencl/features/capture_folder.h"

#include "base/files.h"
#include "formats/capture_file.h"
#include "opencl/features/capture_quota.h"
#include "runtime/log.h"
#include "runtime/trace_file.h"
#include "runtime/trace_writer.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#define NOTICE_NAME "README.txt"

static const char notice[] =
    "This folder holds the program's data. Share it only as you would share that data.\n\n"
    "Each .capture file is one kernel launch or one failed build, saved by gpushim because\n"
    "GPUSHIM_CAPTURE was set. It has the kernel's source, its arguments, and the contents of its\n"
    "buffers and images. Keep the folder beside its trace, and read it with:\n\n"
    "    shimreport verify TRACE\n"
    "    shimreport replay TRACE\n";

void capture_folder_fail(const char *reason)
{
    if (capture_stop())
        log_line("cannot write captures in %s" CAPTURE_FOLDER_SUFFIX
                 ": %s. Running on without them.",
                 trace_file_path(), reason);
}

/* If the program has closed stdout, what a kernel prints must not land in our file. */
static int above_standard_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    KEEP_ERRNO;
    close(descriptor);
    return moved;
}

int capture_folder_create(int folder, const char *name)
{
    return above_standard_streams(
        openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

/* They belong to the trace that this run's trace has replaced. */
static void remove_older_captures(int folder)
{
    int copy = fcntl(folder, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    DIR *listing = copy >= 0 ? fdopendir(copy) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        uint64_t run;
        if (capture_run_of_name(entry->d_name, &run) && run != capture_run())
            unlinkat(folder, entry->d_name, 0);
    }
    if (listing)
        closedir(listing);
    else if (copy >= 0)
        close(copy);
}

static void introduce(int folder, const char *path)
{
    remove_older_captures(folder);
    int file = capture_folder_create(folder, NOTICE_NAME);
    if (file >= 0) {
        file_write(file, notice, strlen(notice));
        close(file);
    }
    log_line("capturing in %s. It holds the program's data and source, so share it with care.",
             path);
}

/* Some file systems give every file one owner, so the trace tells who we are there. */
static const char *make_private(int folder)
{
    struct stat status;
    struct stat trace;
    if (fstat(folder, &status) != 0)
        return strerror(errno);
    if (status.st_uid != geteuid() &&
        (lstat(trace_file_path(), &trace) != 0 || trace.st_uid != status.st_uid))
        return "it belongs to another user";
    if (status.st_mode & 077)
        fchmod(folder, status.st_mode & 0700);
    return NULL;
}

int capture_folder_open(void)
{
    if (!trace_file_path()) {
        if (capture_stop())
            log_line("nothing is captured, since captures are kept beside the trace and there is "
                     "none. Set GPUSHIM_TRACE to a file that can be written.");
        return -1;
    }
    SCOPED_TEXT(path);
    text_printf(&path, "%s" CAPTURE_FOLDER_SUFFIX, trace_file_path());
    errno = ENOMEM;
    int folder = -1;
    if (!path.failed && (mkdir(path.data, 0700) == 0 || errno == EEXIST))
        folder = above_standard_streams(
            open(path.data, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (folder < 0) {
        capture_folder_fail(errno == ENOTDIR || errno == ELOOP ? "it is a link or a file"
                                                               : strerror(errno));
        return -1;
    }
    const char *problem = make_private(folder);
    if (problem) {
        capture_folder_fail(problem);
        close(folder);
        return -1;
    }
    if (trace_is_first("the folder of captures"))
        introduce(folder, path.data);
    return folder;
}
