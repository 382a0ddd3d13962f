/* A program's source and every header that it could include, as they were at one moment. */
#pragma once

#include "base/arena.h"

#include <time.h>

struct file_identity {
    uint64_t device;
    uint64_t inode;
};

struct header_status {
    struct file_identity file;
    struct file_identity folder; /* the one in its path, where its own includes are looked for */
    struct timespec changed;
};

/* Those that clCompileProgram() is given. They come before any file. */
struct embedded_texts {
    size_t count;
    const char *const *names;
    const char *const *texts;
};

/* Where headers come from. */
struct header_reader {
    /* False if there is no regular file at `path`. */
    bool (*find)(struct arena *arena, const char *path, struct header_status *status);
    /* NULL if it cannot be read, or is not text. */
    const char *(*read)(struct arena *arena, const char *path);
    struct embedded_texts embedded;
};

extern const struct header_reader headers_on_disk;

enum directive_kind {
    DIRECTIVE_INCLUDE,
    DIRECTIVE_ONCE,
    DIRECTIVE_LINE,
    DIRECTIVE_IF,
    DIRECTIVE_ELSE, /* or #elif */
    DIRECTIVE_ENDIF,
};

/* One of the directives that matter when headers are copied in. */
struct directive {
    enum directive_kind kind;
    uint32_t start; /* offsets in the file's text: of the #, and of the line break after it */
    uint32_t end;
    uint32_t last_line;
    const char *operand;              /* as written, for #include and #line */
    const struct source_file *header; /* for #include; NULL if there is a `problem` */
    const char *problem;              /* completes "its header X ..." */
};

struct source_file {
    const char *path; /* NULL for the program's own source, and for an embedded header */
    const char *text;
    struct header_status status;
    const char *problem; /* why it must not be copied in; completes "its header X ..." */
    struct {
        struct directive *items;
        size_t count;
    } directives;
};

struct source_tree {
    struct {
        struct source_file **items; /* the program's own source is the first */
        size_t count;
    } files;
    bool mentions_line; /* __LINE__ is somewhere in the files or the options */
    uint64_t stamp;     /* differs between two readings if any header did */
};

/* A quick look, without tokens. If it misses a disguised #include, that header is just not found.
 */
bool source_may_include(const char *source);

/*
 * Reads the headers of every #include, in live and dead branches alike. `folder` is the working
 * folder. If it is NULL, no header is found and `reader` is not used. The tree refers to `source`,
 * and does not copy it. Fails the arena only if the source itself or the options cannot be read.
 */
struct source_tree *source_tree_read(struct arena *arena, const char *source, const char *options,
                                     const char *folder, const struct header_reader *reader);

static inline bool file_identities_equal(struct file_identity a, struct file_identity b)
{
    return a.device == b.device && a.inode == b.inode;
}
