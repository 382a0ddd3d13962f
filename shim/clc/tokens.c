#include "clc/tokens.h"

#include "base/hash.h"

enum {
    MOST_SOURCE_MIB = 8,
    /* A token to a byte, in two lists whose capacity may be twice their size. */
    MEMORY_FOR_A_BYTE = 5 * sizeof(struct token),
};

struct lexer {
    struct arena *arena;
    const char *source;
    const char *at;   /* never at a line splice */
    const char *past; /* the last character taken */
    uint32_t line;
};

static size_t line_break_length(const char *at)
{
    return at[0] == '\r' ? 1 + (at[1] == '\n') : at[0] == '\n';
}

static void skip_splices(struct lexer *lexer)
{
    while (*lexer->at == '\\') {
        size_t blanks = strspn(lexer->at + 1, " \t\f\v");
        size_t length = line_break_length(lexer->at + 1 + blanks);
        if (length == 0)
            return;
        if (blanks > 0)
            arena_fail(lexer->arena, "line %u has spaces after a backslash", lexer->line);
        lexer->at += 1 + length;
        lexer->line++;
    }
}

static char take(struct lexer *lexer)
{
    char taken = *lexer->at;
    size_t line_break = line_break_length(lexer->at);
    lexer->line += line_break > 0;
    lexer->at += line_break > 0 ? line_break : taken != '\0';
    lexer->past = lexer->at;
    skip_splices(lexer);
    return taken;
}

static bool accept(struct lexer *lexer, const char *expected)
{
    if (*lexer->at != *expected)
        return false;
    struct lexer ahead = *lexer;
    while (*expected && *ahead.at == *expected) {
        take(&ahead);
        expected++;
    }
    if (!*expected)
        *lexer = ahead;
    return !*expected;
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static bool at_line_end(const struct lexer *lexer)
{
    return !*lexer->at || line_break_length(lexer->at) > 0;
}

static bool skip_blank(struct lexer *lexer)
{
    if (accept(lexer, "//")) {
        while (!at_line_end(lexer))
            take(lexer);
    } else if (accept(lexer, "/*")) {
        while (*lexer->at && !accept(lexer, "*/"))
            take(lexer);
    } else if (is_one_of(*lexer->at, " \t\f\v")) {
        take(lexer);
    } else {
        return false;
    }
    return true;
}

/* Not <ctype.h>, which follows the host's locale. */
static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_in_word(char character)
{
    return is_digit(character) || ((character | 0x20) >= 'a' && (character | 0x20) <= 'z') ||
           is_one_of(character, "_$");
}

static enum token_kind scan_number(struct lexer *lexer)
{
    while (is_in_word(*lexer->at) || *lexer->at == '.') {
        if (is_one_of(take(lexer), "eEpP") && is_one_of(*lexer->at, "+-"))
            take(lexer);
    }
    return TOKEN_NUMBER;
}

/* A lone quote, as in the prose of an #error, runs to the end of its line. */
static enum token_kind scan_literal(struct lexer *lexer)
{
    char quote = take(lexer);
    while (!at_line_end(lexer)) {
        char character = take(lexer);
        if (character == quote)
            break;
        if (character == '\\' && !at_line_end(lexer))
            take(lexer);
    }
    return TOKEN_LITERAL;
}

static const char *scan_mark(struct lexer *lexer)
{
    static const char *const digraphs[][2] = {{"%:%:", "##"}, {"%:", "#"}, {"<%", "{"},
                                              {"%>", "}"},    {"<:", "["}, {":>", "]"}};
    static const char *const marks[] = {"...", "<<=", ">>=", "##", "->", "++", "--", "<<",
                                        ">>",  "<=",  ">=",  "==", "!=", "&&", "||", "+=",
                                        "-=",  "*=",  "/=",  "%=", "&=", "|=", "^="};
    for (size_t i = 0; i < COUNT_OF(digraphs); i++) {
        if (accept(lexer, digraphs[i][0]))
            return digraphs[i][1];
    }
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (accept(lexer, marks[i]))
            return marks[i];
    }
    if ((unsigned char)*lexer->at > '~' || *lexer->at < ' ' || *lexer->at == '\\' ||
        accept(lexer, "??"))
        arena_fail(lexer->arena, "line %u has a character that compilers read differently",
                   lexer->line);
    take(lexer);
    return NULL;
}

static struct token scan(struct lexer *lexer)
{
    struct lexer from = *lexer;
    struct lexer second = *lexer;
    take(&second);
    struct token token = {.start = (uint32_t)(lexer->at - lexer->source), .line = lexer->line};
    if (is_digit(*lexer->at) || (*lexer->at == '.' && is_digit(*second.at))) {
        token.kind = scan_number(lexer);
    } else if (is_in_word(*lexer->at)) {
        token.kind = TOKEN_WORD;
        while (is_in_word(*lexer->at))
            take(lexer);
    } else if (is_one_of(*lexer->at, "'\"")) {
        token.kind = scan_literal(lexer);
    } else {
        token.kind = TOKEN_MARK;
        token.text = scan_mark(lexer);
    }
    token.end = (uint32_t)(lexer->past - lexer->source);
    if (!token.text) {
        char *text = arena_alloc(lexer->arena, token.end - token.start + 1);
        for (token.text = text; from.at < lexer->past;)
            *text++ = take(&from);
    }
    return token;
}

void tokens_push(struct arena *arena, struct tokens *tokens, struct token token)
{
    tokens->items = arena_grow_moving(arena, tokens->items, tokens->count, sizeof token);
    tokens->items[tokens->count++] = token;
}

static void scan_line(struct lexer *lexer, struct tokens *tokens)
{
    size_t first = tokens->count;
    for (bool follows_space = true; !at_line_end(lexer);) {
        if (skip_blank(lexer)) {
            follows_space = true;
            continue;
        }
        struct token token = scan(lexer);
        token.follows_space = follows_space;
        follows_space = false;
        tokens_push(lexer->arena, tokens, token);
    }
    if (tokens_have(*tokens, first, "#")) {
        uint32_t end = (uint32_t)(lexer->at - lexer->source);
        struct token last = {"", end, end, lexer->line, .kind = TOKEN_DIRECTIVE_END};
        tokens->items[first].kind = TOKEN_DIRECTIVE;
        tokens_push(lexer->arena, tokens, last);
    }
    take(lexer);
}

struct tokens tokens_of(struct arena *arena, const char *source)
{
    /* These two trigraphs matter even in comments and literals. */
    if (strstr(source, "?\?/") || strstr(source, "?\?'"))
        arena_fail(arena, "it uses trigraphs");
    const char *start = starts_with(source, "\xEF\xBB\xBF") ? source + 3 : source;
    struct lexer lexer = {arena, source, start, start, 1};
    struct tokens tokens = {0};
    skip_splices(&lexer);
    while (*lexer.at)
        scan_line(&lexer, &tokens);
    return tokens;
}

struct tokens tokens_of_source(struct arena *arena, const char *source)
{
    size_t length = strnlen(source, SIZE_MAX / 2 / MEMORY_FOR_A_BYTE);
    arena->allowance = MAX(arena->allowance, length * MEMORY_FOR_A_BYTE);
    return tokens_of(arena, source);
}

void source_check_size(struct arena *arena, const char *source)
{
    const size_t most = (size_t)MOST_SOURCE_MIB << 20;
    if (strnlen(source, most + 1) > most)
        arena_fail(arena, "its source is larger than %d MiB, the most that is analysed",
                   MOST_SOURCE_MIB);
}

struct tokens tokens_directive(struct tokens tokens, size_t position)
{
    struct tokens directive = {tokens.items + position + 1, 0};
    while (directive.items[directive.count].kind != TOKEN_DIRECTIVE_END)
        directive.count++;
    return directive;
}

const char *tokens_spelled(struct arena *arena, struct tokens tokens)
{
    struct arena_text text = {0};
    for (size_t i = 0; i < tokens.count; i++) {
        arena_add(arena, &text, i > 0 && tokens.items[i].follows_space ? " " : "");
        arena_add(arena, &text, tokens.items[i].text);
    }
    return arena_string(&text);
}

bool word_is_among(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *at = list; length > 0 && (at = strstr(at + 1, word));) {
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    }
    return false;
}

struct tokens tokens_without_random_ending(struct tokens tokens)
{
    size_t start = tokens.count - MIN(tokens.count, 6);
    if (tokens_have(tokens, start, "__constant") &&
        starts_with(tokens_text(tokens, start + 2), "pyopencl_defeat_cache_"))
        tokens.count = start;
    return tokens;
}

struct fingerprinting {
    struct arena arena;
    const char *source;
    uint64_t hash;
};

static void hash_tokens(void *context)
{
    struct fingerprinting *work = context;
    source_check_size(&work->arena, work->source);
    struct tokens tokens =
        tokens_without_random_ending(tokens_of_source(&work->arena, work->source));
    for (size_t i = 0; i < tokens.count; i++) {
        const struct token *token = &tokens.items[i];
        work->hash = hash_string(hash_mix(work->hash, token->kind), token->text);
        /* The one place where a space has a meaning. */
        if (token_is(token, "(") && tokens_have(tokens, i - 2, "define"))
            work->hash = hash_mix(work->hash, token->follows_space);
    }
}

uint64_t source_fingerprint(const char *source)
{
    struct fingerprinting work = {.source = source, .hash = 1};
    bool is_read = arena_try(&work.arena, hash_tokens, &work);
    arena_free(&work.arena);
    return is_read ? work.hash : 0;
}
