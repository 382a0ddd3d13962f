#include "shimreport/commands/thresholds.h"

#include "base/typed.h"
#include "shimreport/commands/times.h"
#include "shimreport/commands/watched.h"
#include "shimreport/read/live.h"

enum {
    MOST_WORDS = 8
};

/* Each rewrites what people may type to fewer forms. They apply in order. */
static const char *const rewrites[][2] = {
    {"(?<=[a-z])[-_](?=[a-z0-9])|[\\s:=<>]+", " "},
    {"\\b(the|device|gpu|memory|is|holds|held|used|count|over|above|at least|more than|less "
     "than)\\b",
     " "},
    {"\\s+", " "},
    {"^ | $", ""},
    {"^linux ", "kernel "},
    {"\\b(an?|one) ", "1 "},
    {"(^|(?<= ))(full )?(within|in) |\\bfull (?=[0-9.])", "full "},
    {" ?(%|per ?cent)( full)?$", "%"},
    {"\\b(bytes|size) (?=[0-9.])(.*[0-9])$", "\\2b"},
    {"\\b(bytes|size) (?=[0-9.])", ""},
    {"\\bobjects (.*)", "\\1 objects"},
    {"(?:(k)i(?:lo|bi)|(m)e(?:ga|bi)|(g)i(?:ga|bi)|(t)e(?:ra|bi))?bytes?$", "\\1\\2\\3\\4b"},
};

static char *in_plain_form(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *normal = g_utf8_normalize(typed_trim(valid), -1, G_NORMALIZE_NFKC);
    char *plain = g_ascii_strdown(normal, -1);
    for (size_t i = 0; i < COUNT_OF(rewrites); i++) {
        g_autoptr(GRegex) form = g_regex_new(rewrites[i][0], 0, 0, NULL);
        g_autofree char *before = plain;
        plain = g_regex_replace(form, before, -1, 0, rewrites[i][1], 0, NULL);
    }
    return plain;
}

/* Takes `suffix` off the text, if it is there. */
static bool take_suffix(char *text, const char *suffix)
{
    bool has_it = g_str_has_suffix(text, suffix);
    if (has_it)
        text[strlen(text) - strlen(suffix)] = '\0';
    return has_it;
}

static bool read_amount(char *text, struct threshold *threshold)
{
    if (starts_with(text, "full ")) {
        threshold->kind = THRESHOLD_FULL_WITHIN;
        return read_time(text + strlen("full "), &threshold->amount);
    }
    if (take_suffix(text, "%")) {
        threshold->kind = THRESHOLD_PERCENT;
        char *end;
        threshold->amount = g_ascii_strtod(text, &end);
        return !*end && threshold->amount <= 100;
    }
    uint64_t number = 0;
    bool is_count = take_suffix(text, "objects") || take_suffix(text, "object");
    bool is_read = is_count ? typed_number(g_strchomp(text), &number) && !threshold->is_kernels
                            : typed_size(text, &number);
    threshold->kind = is_count ? THRESHOLD_OBJECTS : THRESHOLD_BYTES;
    threshold->amount = (double)number;
    return is_read;
}

bool threshold_read(const char *text, struct threshold *threshold)
{
    g_autofree char *plain = in_plain_form(text);
    *threshold = (struct threshold){.is_kernels = starts_with(plain, "kernel ")};
    return read_amount(plain + (threshold->is_kernels ? strlen("kernel ") : 0), threshold) &&
           threshold->amount > 0;
}

static bool names_a_trace(const char *word)
{
    g_autofree char *trace = watched_pid(word) ? live_trace_of(watched_pid(word)) : NULL;
    return trace || g_file_test(word, G_FILE_TEST_EXISTS);
}

/* The most words, from the first, that make a threshold. It is 1 if none do. */
static int words_in_threshold(const char *first, char **rest)
{
    g_autoptr(GString) text = g_string_new(first);
    int most = 1;
    for (int i = 0; i < MOST_WORDS && rest[i] && rest[i][0] != '-'; i++) {
        struct threshold ignored;
        g_string_append_printf(text, " %s", rest[i]);
        if (names_a_trace(rest[i]))
            break;
        if (threshold_read(text->str, &ignored))
            most = i + 2;
    }
    return most;
}

char **thresholds_joined(int count, char **words)
{
    GPtrArray *joined = g_ptr_array_new();
    for (int at = 0; at < count;) {
        const char *value = starts_with(words[at], "--until=") ? strchr(words[at], '=') + 1 : NULL;
        if (at > 0 && strcmp(words[at - 1], "--until") == 0)
            value = words[at];
        int end = at + (value ? words_in_threshold(value, words + at + 1) : 1);
        GString *argument = g_string_new(words[at++]);
        while (at < end)
            g_string_append_printf(argument, " %s", words[at++]);
        g_ptr_array_add(joined, g_string_free(argument, FALSE));
    }
    g_ptr_array_add(joined, NULL);
    return (char **)g_ptr_array_free(joined, FALSE);
}
