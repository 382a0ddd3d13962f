#include "shimreport/commands/times.h"

#include "base/base.h"
#include "shimreport/render/terminal.h"

static const double longest_seconds = 10 * 365 * 86400.0;

/* 0 if there is no such unit. */
static double seconds_in(const char *unit, size_t length)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {
        {" ms msec msecs millisecond milliseconds ", 1e-3},
        {" s sec secs second seconds ", 1},
        {" m min mins minute minutes ", 60},
        {" h hr hrs hour hours ", 3600},
        {" d day days ", 86400},
        {" w week weeks ", 7 * 86400},
    };
    g_autofree char *word = g_strdup_printf(" %.*s ", (int)length, unit);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strstr(units[i].names, word))
            return units[i].seconds;
    }
    return 0;
}

/* Reads a number and its unit, and moves past them. Only a time of one part needs no unit. */
static bool add_part(const char **at, bool is_first, double *seconds)
{
    g_autofree char *number = g_strndup(*at, strspn(*at, "0123456789."));
    char *end;
    double amount = g_ascii_strtod(number, &end);
    const char *unit = *at + strlen(number);
    unit += strspn(unit, " ");
    size_t length = strspn(unit, "abcdefghijklmnopqrstuvwxyz");
    double factor = is_first && !*unit ? 1 : seconds_in(unit, length);
    *seconds += amount * factor;
    *at = unit + length + strspn(unit + length, " ");
    return *number && !*end && factor > 0;
}

bool read_time(const char *text, double *seconds)
{
    /* This turns a non-breaking space or a full-width digit into the plain one. */
    g_autofree char *plain = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
    g_autofree char *lower = g_ascii_strdown(plain ? plain : text, -1);
    const char *at = g_strstrip(g_strdelimit(lower, "\t\r\n\"'", ' '));
    *seconds = 0;
    bool is_time = add_part(&at, true, seconds);
    while (is_time && *at)
        is_time = add_part(&at, false, seconds);
    return is_time;
}

bool parse_time(const char *option, const char *text, double *seconds)
{
    bool is_time = read_time(text, seconds);
    if (!is_time)
        print_error("%s takes a time such as 30s, 5m, 1.5h or 1h30m, not \"%s\"", option, text);
    else if (*seconds > longest_seconds)
        print_error("%s %s is more than ten years", option, text);
    return is_time && *seconds <= longest_seconds;
}
