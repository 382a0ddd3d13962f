#include "shimreport/render/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80,
    LEAST_WIDTH = 40,
    MOST_WIDTH = 120,
    NARROWEST_COLUMN = 12,
    MAX_COLUMNS = 8,
};

struct terminal terminal_for(FILE *file)
{
    struct winsize size = {0};
    bool is_terminal = isatty(fileno(file));
    const char *no_colour = g_getenv("NO_COLOR");
    if (is_terminal)
        ioctl(fileno(file), TIOCGWINSZ, &size);
    return (struct terminal){
        .file = file,
        .width = size.ws_col ? CLAMP(size.ws_col, LEAST_WIDTH, MOST_WIDTH) : USUAL_WIDTH,
        .has_colour =
            is_terminal && !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
    };
}

char *terminal_defuse(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\t')
            g_string_append_c(safe, ' ');
        else if (g_unichar_isprint(character))
            g_string_append_unichar(safe, character);
        else
            g_string_append_printf(safe, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
    }
    return g_string_free(safe, FALSE);
}

static size_t width_of(const char *text)
{
    return (size_t)g_utf8_strlen(text, -1);
}

static void put_line(const struct terminal *terminal, enum style style, const char *text)
{
    static const char *const codes[] = {"", "1", "2", "1;31", "1;33"};
    if (terminal->has_colour && style != STYLE_PLAIN)
        fprintf(terminal->file, "\033[%sm%s\033[0m\n", codes[style], text);
    else
        fprintf(terminal->file, "%s\n", text);
}

void terminal_line(const struct terminal *terminal, enum style style, const char *lead,
                   const char *text)
{
    g_autofree char *joined = g_strconcat(lead, text, NULL);
    g_autofree char *safe = terminal_defuse(joined);
    put_line(terminal, style, safe);
}

void terminal_paragraph(const struct terminal *terminal, enum style style, const char *lead,
                        const char *text)
{
    g_autofree char *safe = terminal_defuse(text);
    g_autoptr(GString) line = g_string_new(lead);
    glong room = (glong)(terminal->width - width_of(lead));
    const char *rest = safe;
    do {
        const char *end = rest;
        for (glong taken = 0; *end && taken < room; taken++)
            end = g_utf8_next_char(end);
        const char *space = *end ? memrchr(rest, ' ', (size_t)(end - rest) + 1) : NULL;
        if (space && space > rest)
            end = space;
        put_line(terminal, style, g_string_append_len(line, rest, end - rest)->str);
        g_string_printf(line, "%*s", (int)width_of(lead), "");
        rest = end + strspn(end, " ");
    } while (*rest);
}

/* Of the columns whose letter is among `yielding`, the widest gives way first. */
static void narrow_to_fit(size_t *widths, const char *layout, const char *yielding, size_t room)
{
    for (;;) {
        size_t total = 0;
        size_t *widest = NULL;
        for (size_t i = 0; layout[i]; i++) {
            total += 2 + widths[i];
            if (strchr(yielding, layout[i]) && (!widest || widths[i] > *widest))
                widest = &widths[i];
        }
        if (total <= room || !widest || *widest <= NARROWEST_COLUMN)
            return;
        *widest = MIN(*widest - 1, room);
    }
}

/* A cell that is too long loses its middle, since names differ at both ends. */
static void add_cell(GString *line, const char *cell, size_t width, char alignment)
{
    size_t length = width_of(cell);
    g_string_append(line, "  ");
    if (length > width) {
        glong tail = (glong)(width - 3) / 2;
        g_string_append_len(line, cell,
                            g_utf8_offset_to_pointer(cell, (glong)width - 3 - tail) - cell);
        g_string_append_printf(line, "...%s", g_utf8_offset_to_pointer(cell, (glong)length - tail));
    } else if (alignment == 'r') {
        g_string_append_printf(line, "%*s%s", (int)(width - length), "", cell);
    } else {
        g_string_append_printf(line, "%s%*s", cell, (int)(width - length), "");
    }
}

/* Carries a last cell that is too long on to further lines, under its own start. */
static void put_wrapped(const struct terminal *terminal, GString *line, const char *cell)
{
    g_string_append(line, "  ");
    if (width_of(line->str) + NARROWEST_COLUMN > terminal->width) {
        put_line(terminal, STYLE_PLAIN, g_strchomp(line->str));
        g_string_assign(line, "    ");
    }
    terminal_paragraph(terminal, STYLE_PLAIN, line->str, cell);
}

void terminal_table(const struct terminal *terminal, const char *layout, const GPtrArray *cells)
{
    size_t columns = strlen(layout);
    size_t widths[MAX_COLUMNS] = {0};
    g_assert(columns > 0 && columns <= MAX_COLUMNS);
    g_autoptr(GPtrArray) safe = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < cells->len; i++) {
        g_ptr_array_add(safe, terminal_defuse(cells->pdata[i]));
        widths[i % columns] = MAX(widths[i % columns], width_of(safe->pdata[i]));
    }
    /* A name can be known by its two ends, and a figure cannot. */
    narrow_to_fit(widths, layout, "lw", terminal->width);
    narrow_to_fit(widths, layout, "fr", terminal->width);
    for (size_t first = 0; first + columns <= safe->len; first += columns) {
        g_autoptr(GString) line = g_string_new(NULL);
        const char *last = safe->pdata[first + columns - 1];
        bool wraps = layout[columns - 1] == 'w' && width_of(last) > widths[columns - 1];
        for (size_t i = 0; i < columns - wraps; i++)
            add_cell(line, safe->pdata[first + i], widths[i], layout[i]);
        if (wraps)
            put_wrapped(terminal, line, last);
        else
            put_line(terminal, first == 0 ? STYLE_DIM : STYLE_PLAIN, g_strchomp(line->str));
    }
}

void add_cells(GPtrArray *cells, const char *const *strings)
{
    for (; *strings; strings++)
        g_ptr_array_add(cells, (char *)*strings);
}

void print_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    terminal_line(&(struct terminal){.file = stderr}, STYLE_PLAIN, "shimreport: ", text);
}

void print_error_lines(const char *lines)
{
    g_auto(GStrv) split = g_strsplit(lines, "\n", 0);
    for (char **line = split; *line; line++) {
        if (**line)
            print_error("%s", *line);
    }
}
