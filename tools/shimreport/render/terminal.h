/* Text for a terminal that may be narrow. Nothing written through here can act as a control code.
 */
#pragma once

#include "common/pool.h"

#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_YELLOW,
};

struct terminal {
    FILE *file;
    size_t width;
    bool has_colour;
};

struct terminal terminal_for(FILE *file);
/* A copy in which control characters and invalid UTF-8 are visible. To be freed with g_free(). */
char *terminal_defuse(const char *text);
/* Wraps `text`. `lead` starts the first line, and the others are indented to match. */
void terminal_paragraph(const struct terminal *terminal, enum style style, const char *lead,
                        const char *text);
/* One line, however long. */
void terminal_line(const struct terminal *terminal, enum style style, const char *lead,
                   const char *text);
/*
 * `layout` has a letter for each column: 'l' for names, 'r' for figures on the right, 'f' for
 * figures on the left, or 'w' for a last one that wraps instead of being cut. `cells` are strings,
 * row by row, with the headings first.
 */
void terminal_table(const struct terminal *terminal, const char *layout, const GPtrArray *cells);

/* Adds strings to a list of cells, up to the first that is NULL. */
#define ADD_ROW(cells, ...) add_cells(cells, (const char *const[]){__VA_ARGS__, NULL})
void add_cells(GPtrArray *cells, const char *const *strings);

/* Prints "shimreport: ..." on stderr. */
G_GNUC_PRINTF(1, 2) void print_error(const char *format, ...);
/* The same for each line of `lines`. */
void print_error_lines(const char *lines);
