#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

char *text_extend(struct text *text, size_t size)
{
    if (text->failed || size > SIZE_MAX / 4 - text->length) {
        text->failed = true;
        return NULL;
    }
    size_t needed = text->length + size + 1;
    if (!text->data || needed > text->capacity) {
        size_t capacity = needed + needed / 2 + 32;
        char *grown = realloc(text->data, capacity);
        if (!grown) {
            text->failed = true;
            return NULL;
        }
        text->data = grown;
        text->capacity = capacity;
    }
    char *added = text->data + text->length;
    memset(added, 0, size + 1);
    text->length += size;
    return added;
}

void text_append(struct text *text, const void *data, size_t size)
{
    char *added = text_extend(text, size);
    if (added && size > 0)
        memcpy(added, data, size);
}

void text_add(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    char *formatted;
    int length = vasprintf(&formatted, format, arguments);
    if (length < 0) {
        text->failed = true;
        return;
    }
    text_append(text, formatted, (size_t)length);
    free(formatted);
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

void text_add_size(struct text *text, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && bytes >> (10 * (unit + 1)) != 0)
        unit++;
    /* Whole tenths, because %f would follow the host's locale. */
    uint64_t tenths = (uint64_t)((double)bytes * 10 / (double)(1ULL << (10 * unit)) + 0.5);
    text_printf(text, "%" PRIu64, tenths / 10);
    if (tenths % 10 != 0)
        text_printf(text, ".%" PRIu64, tenths % 10);
    text_printf(text, " %s", units[unit]);
}

void text_truncate(struct text *text, size_t length)
{
    if (length < text->length) {
        text->length = length;
        text->data[length] = '\0';
    }
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

char *text_take(struct text *text)
{
    char *contents = NULL;
    if (text_extend(text, 0)) {
        contents = text->data;
        text->data = NULL;
    }
    text_free(text);
    return contents;
}

size_t edit_distance(const char *typed, const char *known)
{
    size_t row[64];
    size_t width = strnlen(known, COUNT_OF(row) - 1);
    for (size_t column = 0; column <= width; column++)
        row[column] = column;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column <= width; column++) {
            bool differs = ascii_lower(*typed) != ascii_lower(known[column - 1]);
            size_t changed = diagonal + differs;
            size_t shifted = MIN(row[column], row[column - 1]) + 1;
            diagonal = row[column];
            row[column] = MIN(changed, shifted);
        }
    }
    return row[width];
}
