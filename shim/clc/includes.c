#include "clc/includes.h"

#include "base/files.h"
#include "clc/tokens.h"

#include <inttypes.h>

enum {
    MAX_DEPTH = 32
};

struct flattening {
    struct arena *arena;
    struct strings folders;
    struct timespec build_time;
    struct arena_text result;
};

struct header {
    const struct header *includer;
    const char *path; /* NULL for the program's own source */
    const char *text;
    struct stat status;
};

static void emit(struct flattening *work, const char *text)
{
    arena_add(work->arena, &work->result, text);
}

static bool read_header(struct arena *arena, const char *folder, const char *name,
                        struct header *header)
{
    const char *path = name[0] == '/' ? name : arena_printf(arena, "%s/%s", folder, name);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    header->path = path;
    header->text = file_read_into(arena, path, &header->status);
    return true;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Returns what is wrong, or NULL. Drivers search in different orders, so all finds must agree. */
static const char *find_header(struct flattening *work, const char *name, bool is_quoted,
                               struct header *found)
{
    const char *beside = is_quoted ? found->includer->path : NULL;
    bool is_beside =
        beside && read_header(work->arena,
                              arena_copy(work->arena, beside, (size_t)(base_name(beside) - beside)),
                              name, found);
    for (size_t i = 0; !is_beside && i < work->folders.count; i++) {
        struct header other = {.includer = found->includer};
        if (!read_header(work->arena, work->folders.items[i], name, &other))
            continue;
        if (found->path && (!found->text || !other.text || strcmp(found->text, other.text) != 0))
            return "is in more than one folder";
        if (!found->path || is_later(other.status.st_ctim, found->status.st_ctim))
            *found = other;
    }
    if (!found->text)
        return "cannot be read";
    return is_later(found->status.st_ctim, work->build_time) ? "has changed since the build" : NULL;
}

/* Once round a cycle is enough for include guards to end it. */
static bool is_nested_too_deeply(const struct header *header)
{
    size_t depth = 0;
    size_t repeats = 0;
    for (const struct header *outer = header->includer; outer->path; outer = outer->includer) {
        depth++;
        repeats += outer->status.st_ino == header->status.st_ino;
    }
    return depth >= MAX_DEPTH || repeats > 1;
}

static void flatten(struct flattening *work, const struct header *header);

static void include(struct flattening *work, const struct header *includer, struct tokens directive)
{
    struct arena_text spelling = {0};
    for (size_t i = 1; i < directive.count; i++)
        arena_add(work->arena, &spelling, directive.items[i].text);
    const char *written = arena_string(&spelling);
    struct header header = {.includer = includer};
    const char *problem = "is named by a macro";
    if (spelling.length > 2 && strchr("\"<", written[0]))
        problem = find_header(work, arena_copy(work->arena, written + 1, spelling.length - 2),
                              written[0] == '"', &header);
    if (!problem && is_nested_too_deeply(&header))
        problem = "is nested too deeply";
    if (problem) {
        emit(work, arena_printf(work->arena, "#error its header %s %s", written, problem));
        return;
    }
    emit(work, "#line 1\n");
    flatten(work, &header);
}

static bool is_once(struct tokens tokens, size_t position)
{
    return tokens.items[position].kind == TOKEN_DIRECTIVE &&
           tokens_have(tokens, position + 1, "pragma") && tokens_have(tokens, position + 2, "once");
}

static void flatten(struct flattening *work, const struct header *header)
{
    struct tokens tokens = tokens_of(work->arena, header->text);
    const char *guard =
        arena_printf(work->arena, "gpushim_once_%" PRIx64 "_%" PRIx64,
                     (uint64_t)header->status.st_dev, (uint64_t)header->status.st_ino);
    bool is_guarded = false;
    for (size_t i = 0; i < tokens.count; i++)
        is_guarded |= is_once(tokens, i);
    if (is_guarded)
        emit(work, arena_printf(work->arena, "#ifndef %s\n#line 1\n", guard));

    size_t copied = starts_with(header->text, "\xEF\xBB\xBF") ? 3 : 0;
    for (size_t i = 0; i < tokens.count; i++) {
        bool is_include =
            tokens.items[i].kind == TOKEN_DIRECTIVE && tokens_have(tokens, i + 1, "include");
        if (!is_include && !is_once(tokens, i))
            continue;
        struct tokens directive = tokens_directive(tokens, i);
        const struct token *end = &directive.items[directive.count];
        arena_append(work->arena, &work->result, header->text + copied,
                     tokens.items[i].start - copied);
        if (is_include)
            include(work, header, directive);
        else
            emit(work, arena_printf(work->arena, "#define %s", guard));
        emit(work, arena_printf(work->arena, "\n\n#line %u", end->line + 1));
        copied = end->end;
    }
    emit(work, header->text + copied);
    if (is_guarded)
        emit(work, "\n\n#endif\n");
}

const char *includes_flatten(struct arena *arena, const char *source,
                             const struct build_setting *setting)
{
    struct flattening work = {.arena = arena, .build_time = setting->time};
    struct strings options = options_split(arena, setting->options);
    for (size_t i = 0; setting->folder && i < options.count; i++) {
        const char *folder = options.items[i] + 2;
        if (!starts_with(options.items[i], "-I"))
            continue;
        if (folder[0] == '"')
            folder = arena_copy(arena, folder + 1, strcspn(folder + 1, "\""));
        if (folder[0] != '/')
            folder = arena_printf(arena, "%s/%s", setting->folder, folder);
        ARENA_PUSH(arena, work.folders, folder);
    }
    if (setting->folder)
        ARENA_PUSH(arena, work.folders, setting->folder);
    flatten(&work, &(struct header){.text = source});
    return arena_string(&work.result);
}
