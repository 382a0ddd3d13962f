#include "shimreport/shell.h"

#include <stdbool.h>
#include <string.h>

static bool is_printable(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        return false;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        if (!g_unichar_isprint(g_utf8_get_char(at)))
            return false;
    }
    return true;
}

/* Quotes would be enough for the shell, but a terminal cannot show such bytes for copying. */
static const char *through_printf(struct pool *pool, const char *text)
{
    g_autoptr(GString) format = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (g_ascii_isalnum(*at) || strchr("/._", *at))
            g_string_append_c(format, *at);
        else
            g_string_append_printf(format, "\\%03o", (unsigned char)*at);
    }
    return pool_printf(pool, "\"$(printf '%s')\"", format->str);
}

const char *shell_word(struct pool *pool, const char *text)
{
    if (!is_printable(text))
        return through_printf(pool, text);
    g_autofree char *quoted = g_shell_quote(text);
    return pool_string(
        pool, g_regex_match_simple("^[\\w./][\\w./+-]*$", text, G_REGEX_RAW, 0) ? text : quoted);
}
