/*
 * Finds the file that each #include means, without asking the driver.
 *
 * Every compiler looks beside the including header first, if the name is in quotes, and then in the
 * -I folders in their order. They differ on the rest: whether and when the working folder is
 * searched, and whether quotes around a folder's name are removed. So the search goes through a
 * list of folders, some of which are optional. Every find up to the first in a folder that is not
 * optional is a candidate, and the header is known only if all candidates agree.
 *
 * Each file is read and scanned once, however often it is included, so the cost is linear in the
 * size of the headers. Doubt about a header is kept with the directive or the file, and is not an
 * error here: the #include may be in a branch that is never taken.
 */
#include "clc/headers.h"

#include "base/files.h"
#include "base/hash.h"
#include "clc/options.h"
#include "clc/tokens.h"

struct search_folder {
    const char *path;
    bool is_optional;
};

struct reading {
    struct arena *arena;
    struct source_tree *tree;
    const struct header_reader *reader;
    const char *source;
    const char *options;
    const char *working_folder;
    struct {
        struct search_folder *items;
        size_t count;
    } folders;
    /* The tokens of the file that is being scanned, which are many times its size. */
    struct arena scratch;
    struct source_file *scanned;
};

static bool find_on_disk(struct arena *arena, const char *path, struct header_status *status)
{
    struct stat file;
    struct stat folder;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        stat(arena_copy(arena, path, (size_t)(base_name(path) - path)), &folder) != 0)
        return false;
    *status = (struct header_status){
        {file.st_dev, file.st_ino}, {folder.st_dev, folder.st_ino}, file.st_ctim};
    return true;
}

static const char *read_from_disk(struct arena *arena, const char *path)
{
    return file_read_into(arena, path, NULL);
}

const struct header_reader headers_on_disk = {.find = find_on_disk, .read = read_from_disk};

static bool kind_of_directive(struct tokens words, enum directive_kind *kind)
{
    static const char *const names[] = {
        [DIRECTIVE_INCLUDE] = " include ",
        [DIRECTIVE_ONCE] = " pragma ",
        [DIRECTIVE_LINE] = " line ",
        [DIRECTIVE_IF] = " if ifdef ifndef ",
        [DIRECTIVE_ELSE] = " elif elifdef elifndef else ",
        [DIRECTIVE_ENDIF] = " endif ",
    };
    for (*kind = 0; *kind < COUNT_OF(names); ++*kind) {
        if (word_is_among(tokens_text(words, 0), names[*kind]))
            return *kind != DIRECTIVE_ONCE || tokens_have(words, 1, "once");
    }
    return false;
}

/* `words` follow the directive's own name. A macro, a comment or a splice leaves it unclear. */
static bool is_plain_header_name(struct tokens words, const char *spelled)
{
    size_t length = strlen(spelled);
    return length > 2 && strchr("\"<", spelled[0]) &&
           strchr(spelled + 1, spelled[0] == '<' ? '>' : '"') == spelled + length - 1 &&
           length == words.items[words.count - 1].end - words.items[0].start;
}

static void note_directive(struct reading *work, struct tokens tokens, size_t position)
{
    struct arena *arena = work->arena;
    struct tokens words = tokens_directive(tokens, position);
    const struct token *end = &words.items[words.count];
    struct directive directive = {
        .start = tokens.items[position].start, .end = end->end, .last_line = end->line};
    if (!kind_of_directive(words, &directive.kind))
        return;
    struct tokens operand = {words.items + 1, words.count - 1};
    if (directive.kind == DIRECTIVE_INCLUDE || directive.kind == DIRECTIVE_LINE)
        directive.operand = arena_printf(arena, "%s", tokens_spelled(&work->scratch, operand));
    if (directive.kind == DIRECTIVE_INCLUDE && !is_plain_header_name(operand, directive.operand))
        directive.problem = "is named by a macro";
    ARENA_PUSH(arena, work->scanned->directives, directive);
}

static bool is_balanced(const struct source_file *file)
{
    size_t depth = 0;
    for (size_t i = 0; i < file->directives.count; i++) {
        enum directive_kind kind = file->directives.items[i].kind;
        if ((kind == DIRECTIVE_ELSE || kind == DIRECTIVE_ENDIF) && depth == 0)
            return false;
        depth += kind == DIRECTIVE_IF;
        depth -= kind == DIRECTIVE_ENDIF;
    }
    return depth == 0;
}

static bool ends_in_a_comment(struct arena *arena, const char *text, struct tokens tokens)
{
    size_t count = tokens.count;
    /* The end of a directive comes after any comment on its line. */
    if (count > 0 && tokens.items[count - 1].kind == TOKEN_DIRECTIVE_END)
        count--;
    const char *tail = text + (count > 0 ? tokens.items[count - 1].end : 0);
    return tokens_of(arena, arena_printf(arena, "%s\n\nend", tail)).count == 0;
}

static void scan_tokens(void *context)
{
    struct reading *work = context;
    struct source_file *file = work->scanned;
    source_check_size(&work->scratch, file->text);
    struct tokens tokens = tokens_of_source(&work->scratch, file->text);
    for (size_t i = 0; i < tokens.count; i++) {
        work->tree->mentions_line |= tokens_have(tokens, i, "__LINE__");
        if (tokens.items[i].kind == TOKEN_DIRECTIVE)
            note_directive(work, tokens, i);
    }
    /* Copied into a dead branch, such a header would change what follows it. */
    if (!is_balanced(file) || ends_in_a_comment(&work->scratch, file->text, tokens))
        file->problem = "has an unfinished #if or comment";
}

/* Lists the file's directives. False, with the reason in the scratch arena, if it has no tokens. */
static bool scan(struct reading *work, struct source_file *file)
{
    work->scanned = file;
    bool is_scanned = arena_try(&work->scratch, scan_tokens, work);
    arena_free(&work->scratch);
    return is_scanned;
}

static struct source_file *add_file(struct reading *work, struct source_file model)
{
    struct source_file *file = arena_alloc(work->arena, sizeof *file);
    *file = model;
    ARENA_PUSH(work->arena, work->tree->files, file);
    return file;
}

/* NULL if there is no such file. */
static const struct source_file *open_header(struct reading *work, const char *path)
{
    struct source_tree *tree = work->tree;
    struct header_status status = {0};
    bool exists = work->reader->find(work->arena, path, &status);
    const uint64_t version[] = {status.file.device, status.file.inode,
                                (uint64_t)status.changed.tv_sec, (uint64_t)status.changed.tv_nsec};
    tree->stamp = hash_bytes(tree->stamp, version, sizeof version);
    if (!exists)
        return NULL;
    for (size_t i = 1; i < tree->files.count; i++) {
        const struct source_file *known = tree->files.items[i];
        if (file_identities_equal(known->status.file, status.file) &&
            file_identities_equal(known->status.folder, status.folder))
            return known;
    }
    const char *text = work->reader->read(work->arena, path);
    struct source_file *file = add_file(work, (struct source_file){path, text, .status = status});
    /* Some file systems keep times to the second only. */
    tree->stamp = hash_string(tree->stamp, text ? text : "");
    if (!text)
        file->problem = "cannot be read";
    else if (!scan(work, file))
        file->problem = arena_printf(work->arena, "is unclear, as %s", work->scratch.problem);
    return file;
}

/* NULL if there is none of that name. Its identity is its place in the list, on no device. */
static const struct source_file *open_embedded(struct reading *work, const char *name)
{
    struct embedded_texts embedded = work->reader->embedded;
    size_t at = 0;
    while (at < embedded.count && strcmp(embedded.names[at], name) != 0)
        at++;
    if (at == embedded.count)
        return NULL;
    for (size_t i = 1; i < work->tree->files.count; i++) {
        if (work->tree->files.items[i]->text == embedded.texts[at])
            return work->tree->files.items[i];
    }
    struct source_file *file = add_file(
        work, (struct source_file){.text = embedded.texts[at], .status.file = {UINT64_MAX, at}});
    if (!scan(work, file))
        file->problem = arena_printf(work->arena, "is unclear, as %s", work->scratch.problem);
    return file;
}

/* The same text means the same thing in any folder, unless it includes or has #pragma once. */
static bool are_interchangeable(const struct source_file *a, const struct source_file *b)
{
    if (a == b)
        return true;
    if (a->problem || b->problem || strcmp(a->text, b->text) != 0)
        return false;
    for (size_t i = 0; i < a->directives.count; i++) {
        enum directive_kind kind = a->directives.items[i].kind;
        if (kind == DIRECTIVE_INCLUDE || kind == DIRECTIVE_ONCE)
            return false;
    }
    return true;
}

static void search_folders(struct reading *work, const char *name, struct directive *include)
{
    for (size_t i = 0; i < work->folders.count; i++) {
        struct search_folder folder = work->folders.items[i];
        const struct source_file *found =
            open_header(work, arena_printf(work->arena, "%s/%s", folder.path, name));
        if (!found)
            continue;
        if (include->header && !are_interchangeable(include->header, found)) {
            include->header = NULL;
            include->problem = "is in more than one folder";
            return;
        }
        include->header = found;
        if (!folder.is_optional)
            return;
    }
}

static void resolve(struct reading *work, const struct source_file *includer,
                    struct directive *include)
{
    struct arena *arena = work->arena;
    const char *name = arena_copy(arena, include->operand + 1, strlen(include->operand) - 2);
    const char *beside = include->operand[0] == '"' ? includer->path : NULL;
    if (work->working_folder && (include->header = open_embedded(work, name)))
        return;
    if (name[0] == '/' && work->working_folder)
        include->header = open_header(work, name);
    else if (beside)
        include->header = open_header(
            work, arena_printf(arena, "%.*s%s", (int)(base_name(beside) - beside), beside, name));
    if (!include->header && name[0] != '/')
        search_folders(work, name, include);
    if (!include->header && !include->problem)
        include->problem = "cannot be read";
}

static void add_folder(struct reading *work, const char *path, bool is_optional)
{
    struct arena *arena = work->arena;
    if (path[0] != '/')
        path = arena_printf(arena, "%s/%s", work->working_folder, path);
    ARENA_PUSH(arena, work->folders, ((struct search_folder){path, is_optional}));
}

static const char *without_quoting(struct arena *arena, const char *word)
{
    struct arena_text plain = {0};
    for (; *word; word++) {
        if (!strchr("\"'\\", *word))
            arena_append(arena, &plain, word, 1);
    }
    return arena_string(&plain);
}

static void list_folders(struct reading *work)
{
    struct arena *arena = work->arena;
    struct strings options = options_split(arena, work->options);
    add_folder(work, work->working_folder, true);
    for (size_t i = 0; i < options.count; i++) {
        if (!starts_with(options.items[i], "-I"))
            continue;
        const char *written = options.items[i] + 2;
        const char *plain = without_quoting(arena, written);
        if (plain[0] == '=' || plain[0] == '$' || strcmp(plain, "-") == 0)
            arena_fail(arena, "the effect of its build option -I%.80s is not known", written);
        bool is_quoted = strcmp(plain, written) != 0;
        add_folder(work, written, is_quoted);
        if (is_quoted)
            add_folder(work, plain, true);
    }
}

static void read_tree(void *context)
{
    struct reading *work = context;
    struct source_tree *tree = work->tree;
    tree->mentions_line = strstr(work->options, "__LINE__") != NULL;
    struct source_file *source = add_file(work, (struct source_file){.text = work->source});
    if (!scan(work, source))
        arena_fail_as(work->arena, &work->scratch);
    if (source->problem)
        arena_fail(work->arena, "its source %s", source->problem);
    if (work->working_folder)
        list_folders(work);
    /* The list grows as headers are found. */
    for (size_t i = 0; i < tree->files.count; i++) {
        const struct source_file *file = tree->files.items[i];
        for (size_t j = 0; !file->problem && j < file->directives.count; j++) {
            struct directive *directive = &file->directives.items[j];
            if (directive->kind == DIRECTIVE_INCLUDE && !directive->problem)
                resolve(work, file, directive);
        }
    }
}

bool source_may_include(const char *source)
{
    for (const char *word = source; (word = strstr(word, "include")); word++) {
        const char *before = word;
        while (before > source && strchr(" \t", before[-1]))
            before--;
        /* The ends of #, of its digraph %: and of a comment. */
        if (before > source && strchr("#:/", before[-1]))
            return true;
    }
    return false;
}

struct source_tree *source_tree_read(struct arena *arena, const char *source, const char *options,
                                     const char *folder, const struct header_reader *reader)
{
    struct source_tree *tree = arena_alloc(arena, sizeof *tree);
    struct reading work = {arena, tree, reader, source, options, .working_folder = folder};
    bool is_read = arena_try(arena, read_tree, &work);
    arena_free(&work.scratch);
    if (!is_read)
        arena_fail_as(arena, arena);
    return tree;
}
