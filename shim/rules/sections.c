#include "rules/sections.h"

#include "base/files.h"
#include "rules/lookalikes.h"

#define BLANKS " \t"

struct parser {
    struct sections *sections;
    const struct grammar *grammar;
    const char *file;
    const char *text; /* of the current line */
    size_t length;
    struct text plain; /* the same, without lookalikes */
    unsigned line;
    struct section *section;
    bool is_skipping; /* the rest of a section that has a mistake */
};

static bool ends_line(const char *line, const char *at)
{
    return !*at || *at == '#' || (*at == ';' && (at == line || strchr(BLANKS, at[-1])));
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

static char *trimmed(struct arena *arena, const char *start, const char *end)
{
    while (start < end && strchr(BLANKS, *start))
        start++;
    while (end > start && strchr(BLANKS, end[-1]))
        end--;
    return arena_copy(arena, start, (size_t)(end - start));
}

static const char *read_quoted(struct arena *arena, const char **rest)
{
    static const char escapes[] = "nt\"\\";
    static const char meanings[] = "\n\t\"\\";
    const char *at = *rest + 1;
    char *item = arena_alloc(arena, strlen(at) + 1);
    for (char *out = item; *at != '"'; at++) {
        if (!*at)
            arena_fail(arena, "a quote is not closed");
        const char *escape = *at == '\\' && at[1] ? strchr(escapes, at[1]) : NULL;
        if (*at == '\\' && !escape)
            arena_fail(arena, "a backslash must be followed by n, t, \" or \\");
        *out++ = *(escape ? &meanings[escape - escapes] : at);
        at += escape != NULL;
    }
    *rest = skip_blanks(at + 1);
    return item;
}

static struct strings read_items(struct arena *arena, const char *line, const char *at)
{
    struct strings items = {0};
    do {
        const char *start = at = skip_blanks(at + 1);
        while (*start != '"' && *at != ',' && !ends_line(line, at))
            at++;
        if (*start != '"' && at == start)
            arena_fail(arena, "a value is missing");
        const char *item = *start == '"' ? read_quoted(arena, &at) : trimmed(arena, start, at);
        ARENA_PUSH(arena, items, item);
    } while (*at == ',');
    if (!ends_line(line, at))
        arena_fail(arena, "a comma is missing after a quoted value");
    return items;
}

static const char *nearest_key(const struct grammar *grammar, const char *name)
{
    const char *nearest = grammar->keys[0].name;
    for (size_t i = 1; i < grammar->key_count; i++) {
        if (edit_distance(name, grammar->keys[i].name) < edit_distance(name, nearest))
            nearest = grammar->keys[i].name;
    }
    return nearest;
}

static size_t find_key(struct arena *arena, const struct grammar *grammar, const char *name)
{
    for (size_t i = 0; i < grammar->key_count; i++) {
        if (same_word(name, grammar->keys[i].name))
            return i;
    }
    arena_fail(arena, "there is no key \"%.60s\"; did you mean %s?", name,
               nearest_key(grammar, name));
}

static void read_assignment(struct parser *parser, const char *line)
{
    struct arena *arena = &parser->sections->arena;
    const char *equals = line + strcspn(line, "=#");
    if (*equals != '=')
        arena_fail(arena, "expected \"key = value\" or \"[name]\"");
    if (!parser->section)
        arena_fail(arena, "a [name] must come first");
    size_t key = find_key(arena, parser->grammar, trimmed(arena, line, equals));
    struct strings items = read_items(arena, line, equals);
    if (parser->grammar->keys[key].check)
        parser->grammar->keys[key].check(arena, items);
    for (size_t i = 0; i < items.count; i++)
        ARENA_PUSH(arena, parser->section->values[key], items.items[i]);
}

static void read_heading(struct parser *parser, const char *line)
{
    struct arena *arena = &parser->sections->arena;
    const char *close = strchr(line, ']');
    if (!close || !ends_line(line, skip_blanks(close + 1)))
        arena_fail(arena, "expected \"[name]\" alone on its line");
    struct section *section =
        arena_alloc(arena, sizeof *section + parser->grammar->key_count * sizeof(struct strings));
    section->name = trimmed(arena, line + 1, close);
    section->file = arena_copy(arena, parser->file, strlen(parser->file));
    section->line = parser->line;
    parser->section = section;
}

static void read_line(void *context)
{
    struct parser *parser = context;
    struct arena *arena = &parser->sections->arena;
    if (memchr(parser->text, '\0', parser->length))
        arena_fail(arena, "this is not UTF-8 text");
    if (parser->plain.failed)
        arena_fail(arena, "out of memory");
    const char *line = skip_blanks(text_string(&parser->plain));
    if (*line == '[')
        read_heading(parser, line);
    else if (!ends_line(line, line))
        read_assignment(parser, line);
}

static void keep_section(void *context)
{
    struct parser *parser = context;
    struct sections *sections = parser->sections;
    parser->grammar->check(&sections->arena, parser->section);
    *(sections->last ? &sections->last->next : &sections->first) = parser->section;
    sections->last = parser->section;
}

static void attempt(struct parser *parser, void (*step)(void *), unsigned line,
                    struct text *problems)
{
    if (arena_try(&parser->sections->arena, step, parser))
        return;
    const char *problem = parser->sections->arena.problem;
    text_printf(problems, "%s:%u: %s%s", parser->file, line, problem,
                problem[strlen(problem) - 1] == '?' ? "" : ".");
    if (parser->section)
        text_printf(problems, " The %s [%s] is ignored.", parser->grammar->noun,
                    parser->section->name);
    text_add(problems, "\n");
    parser->section = NULL;
    parser->is_skipping = true;
}

static void end_section(struct parser *parser, struct text *problems)
{
    if (parser->section)
        attempt(parser, keep_section, parser->section->line, problems);
    parser->section = NULL;
    parser->is_skipping = false;
}

void sections_parse(struct sections *sections, const struct grammar *grammar, const char *file,
                    const struct text *text, struct text *problems)
{
    const char *at = text_string(text);
    const char *end = at + text->length;
    struct parser parser = {.sections = sections, .grammar = grammar, .file = file};
    while (at < end) {
        parser.text = at;
        parser.line++;
        while (at < end && *at != '\n' && *at != '\r')
            at++;
        parser.length = (size_t)(at - parser.text);
        at += starts_with(at, "\r\n") ? 2 : at < end;
        text_truncate(&parser.plain, 0);
        text_append(&parser.plain, parser.text, parser.length);
        if (parser.plain.data)
            lookalikes_replace(parser.plain.data);
        if (*skip_blanks(text_string(&parser.plain)) == '[')
            end_section(&parser, problems);
        if (!parser.is_skipping)
            attempt(&parser, read_line, parser.line, problems);
    }
    end_section(&parser, problems);
    text_free(&parser.plain);
}

bool sections_read(struct sections *sections, const struct grammar *grammar, const char *path,
                   struct text *problems)
{
    SCOPED_TEXT(text);
    if (!file_read(path, &text, NULL)) {
        text_printf(problems, "%s: %s.\n", path,
                    errno == EINVAL ? "not a regular file" : strerror(errno));
        return false;
    }
    sections_parse(sections, grammar, path, &text, problems);
    return true;
}

/* Not fnmatch(): brackets and backslashes are common in the names of devices and C++ functions. */
static bool pattern_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?' || ascii_lower(*pattern) == ascii_lower(*text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool patterns_match(struct strings patterns, const char *text)
{
    for (size_t i = 0; i < patterns.count; i++) {
        if (pattern_matches(patterns.items[i], text))
            return true;
    }
    return false;
}

void check_choices(struct arena *arena, struct strings items, const char *choices)
{
    for (size_t i = 0; i < items.count; i++) {
        char *word = arena_printf(arena, " %s ", items.items[i]);
        for (char *letter = word; *letter; letter++)
            *letter = ascii_lower(*letter);
        bool has_space = strchr(items.items[i], ' ') != NULL;
        if (has_space || !strstr(choices, word))
            arena_fail(arena, "\"%.60s\" is not one of:%.*s%s", items.items[i],
                       (int)strlen(choices) - 1, choices, has_space ? ". A list needs commas" : "");
    }
}

void check_patterns(struct arena *arena, struct strings items)
{
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        if (*item == '\'' || starts_with(item, "\u2018"))
            arena_fail(arena, "%.60s is in single quotes; use double quotes, or none", item);
    }
}

static bool needs_quotes(const char *item)
{
    for (const char *at = item; *at; at++) {
        if (strchr(",#;\"\n\t", *at) || (unsigned char)*at > 0x7f)
            return true;
    }
    return !*item || *item == ' ' || item[strlen(item) - 1] == ' ';
}

void item_write(struct text *out, const char *item)
{
    if (!needs_quotes(item)) {
        text_add(out, item);
        return;
    }
    text_add(out, "\"");
    for (; *item; item++) {
        if (*item == '\n' || *item == '\t')
            text_add(out, *item == '\n' ? "\\n" : "\\t");
        else
            text_printf(out, strchr("\"\\", *item) ? "\\%c" : "%c", *item);
    }
    text_add(out, "\"");
}
