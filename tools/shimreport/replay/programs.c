/*
 * A capture's text has its headers copied in, between #line directives that name no file. Each is
 * given the name of the file whose text follows it, so that compilers and Oclgrind name the user's
 * own file and line.
 */
#include "shimreport/replay/programs.h"

#include <stdlib.h>

enum {
    LONGEST_LINE = 160
};

/* NULL if the text is shorter. */
static const char *line_start(const char *text, unsigned long line)
{
    for (; text && line > 1; line--) {
        text = strchr(text, '\n');
        text += text != NULL;
    }
    return text;
}

static size_t likeness(const char *text, const char *file, unsigned long line)
{
    const char *other = line_start(file, line);
    size_t length = 0;
    while (other && text[length] && text[length] == other[length])
        length++;
    return length;
}

static const char *unit_name(struct pool *pool, size_t unit)
{
    return unit > 0 ? pool_printf(pool, "source-%zu", unit + 1) : "source";
}

/* Not its path, which compilers shorten, and which could end the directive. */
static const char *header_name(struct pool *pool, const struct capture *capture, size_t header)
{
    g_autofree char *name = g_strdup(base_name(capture->headers.items[header].path));
    return pool_printf(pool, "header-%zu/%s", header + 1,
                       g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-", '_'));
}

static const char *file_of(struct pool *pool, const struct capture *capture, size_t unit,
                           const char *text, unsigned long line)
{
    const char *name = unit_name(pool, unit);
    size_t best = likeness(text, capture->units.items[unit].source, line);
    for (size_t i = 0; i < capture->headers.count; i++) {
        const struct capture_header *header = &capture->headers.items[i];
        size_t length = header->unit == unit ? likeness(text, header->text, line) : 0;
        if (length > best) {
            best = length;
            name = header_name(pool, capture, i);
        }
    }
    return name;
}

static char *with_file_names(struct pool *pool, const struct capture *capture, size_t unit)
{
    const char *text = capture->units.items[unit].text;
    GString *named = g_string_new(NULL);
    g_string_printf(named, "#line 1 \"%s\"\n", unit_name(pool, unit));
    text += starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
    while (*text) {
        const char *end = strchrnul(text, '\n');
        const char *directive = text + strspn(text, " \t");
        char *after = NULL;
        unsigned long line = starts_with(directive, "#line ")
                                 ? strtoul(directive + strlen("#line "), &after, 10)
                                 : 0;
        g_string_append_len(named, text, end - text);
        text = end + (*end != '\0');
        if (line > 0 && after == end)
            g_string_append_printf(named, " \"%s\"", file_of(pool, capture, unit, text, line));
        g_string_append_c(named, '\n');
    }
    return pool_keep(pool, g_string_free(named, FALSE), g_free);
}

struct version_parts version_parts(struct pool *pool, const struct capture *capture,
                                   enum version version)
{
    const struct capture_launch *launch = capture->launch;
    const struct capture_repair *repair = version == VERSION_REPAIRED ? capture->repair : NULL;
    struct version_parts parts = {
        .units = pool_keep(pool, g_new0(struct capture_unit, capture->units.count + 1), g_free)};
    if (launch) {
        parts.split = repair ? repair->parts : 0;
        parts.global = repair ? repair->global : launch->global;
        parts.local = repair ? repair->local : launch->has_local ? launch->local : NULL;
    }
    if (repair && repair->text) {
        parts.units[parts.unit_count++] =
            (struct capture_unit){repair->text, .options = text_or_empty(repair->options)};
        return parts;
    }
    for (size_t i = 0; i < capture->units.count; i++) {
        struct capture_unit unit = capture->units.items[i];
        unit.options = text_or_empty(unit.text ? unit.options : unit.binary_options);
        unit.text = unit.text ? with_file_names(pool, capture, i) : NULL;
        parts.units[parts.unit_count++] = unit;
    }
    parts.link_options = capture->link ? text_or_empty(capture->link->options) : NULL;
    return parts;
}

bool version_has_text(const struct version_parts *parts)
{
    for (size_t i = 0; i < parts->unit_count; i++) {
        if (!parts->units[i].text)
            return false;
    }
    return parts->unit_count > 0;
}

struct source_line program_line(struct pool *pool, const struct capture *capture, const char *file,
                                unsigned line)
{
    const char *place = pool_printf(pool, "%s:%u", file, line);
    const char *text = NULL;
    for (size_t i = 0; i < capture->units.count; i++) {
        const struct capture_unit *unit = &capture->units.items[i];
        if (strcmp(unit_name(pool, i), file) != 0)
            continue;
        text = unit->source ? unit->source : unit->text;
        place = capture->units.count > 1
                    ? pool_printf(pool, "line %u of linked source %zu", line, i + 1)
                    : pool_printf(pool, "line %u of the source", line);
    }
    for (size_t i = 0; i < capture->headers.count; i++) {
        if (strcmp(header_name(pool, capture, i), file) != 0)
            continue;
        text = capture->headers.items[i].text;
        place = pool_printf(pool, "%s:%u", capture->headers.items[i].path, line);
    }
    text = line_start(text, line);
    text = text ? text + strspn(text, " \t") : NULL;
    return (struct source_line){
        place, text ? pool_printf(pool, "%.*s", (int)MIN(strcspn(text, "\r\n"), LONGEST_LINE), text)
                    : NULL};
}
