/* File access that cannot hurt the host: no signal, no blocking on a FIFO, no kept descriptor. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

#include <glob.h>
#include <sys/stat.h>

/* Appends a regular file to `contents`. `status` may be NULL. Sets errno on failure. */
bool file_read(const char *path, struct text *contents, struct stat *status);

/* Appends what is left to read. Returns 0 or an error number. */
int file_read_rest(int descriptor, struct text *contents);
/* A file of text, in an arena. NULL if it cannot be read, or holds a NUL. */
const char *file_read_into(struct arena *arena, const char *path, struct stat *status);

/* Writes everything, without raising SIGPIPE or SIGXFSZ. */
bool file_write(int descriptor, const void *data, size_t size);

/* Adds `size` bytes that have their place on the disk to a file that ends at `offset`. Returns 0 or
 * an error number. */
int file_reserve(int descriptor, off_t offset, size_t size);

/* Lists, sorted, what matches `pattern` under `folder`, whose own name is taken literally. */
bool file_find(const char *folder, const char *pattern, glob_t *found);

/* Appends $`variable`, or else $HOME/`under_home`, as the XDG base directories are found. */
bool file_user_folder(struct text *path, const char *variable, const char *under_home);

/* Appends `name`, made absolute against the working folder. */
void file_absolute_path(struct text *path, const char *name);

/* The command line of this process, with spaces between the arguments. */
void file_command_line(struct text *command);

/* Appends the path of the file that is mapped at an address. The name that it was loaded by may be
 * relative. */
void file_mapped_at(struct text *path, uintptr_t address);
