/* A growing string. A failed allocation sticks, so callers check once, at the end. */
#pragma once

#include "base/base.h"

#include <stdarg.h>

struct text {
    char *data; /* NUL-terminated, or NULL while empty */
    size_t length;
    size_t capacity;
    bool failed;
};

/* Declares an empty text that is freed when its block ends. */
#define SCOPED_TEXT(name) ON_SCOPE_EXIT(text_free) struct text name = {0}

/* Lengthens the text by `size` zero bytes and returns them, or NULL. */
char *text_extend(struct text *text, size_t size);
void text_append(struct text *text, const void *data, size_t size);
void text_add(struct text *text, const char *string);
PRINTF_LIKE(2) void text_printf(struct text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vprintf(struct text *text, const char *format,
                                                        va_list arguments);
/* Appends a size such as "512 B" or "1.5 MiB". */
void text_add_size(struct text *text, uint64_t bytes);
void text_truncate(struct text *text, size_t length);
void text_free(struct text *text);

/* The contents; never NULL. */
const char *text_string(const struct text *text);
/* Hands over the contents, to be freed by the caller. NULL if an allocation failed. */
char *text_take(struct text *text);

/* How many insertions, deletions and changes separate two words, ignoring case. */
size_t edit_distance(const char *typed, const char *known);
