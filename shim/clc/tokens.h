/* Splits OpenCL C into preprocessing tokens. */
#pragma once

#include "base/arena.h"

enum token_kind {
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_LITERAL,
    TOKEN_MARK,
    TOKEN_DIRECTIVE,     /* the # that opens one */
    TOKEN_DIRECTIVE_END, /* has no text */
    /* These come only from preprocessing. */
    TOKEN_PRAGMA,      /* a whole pragma of the language's own, without its # */
    TOKEN_STRINGIFIED, /* the result of #, whose text is not kept */
    TOKEN_LINE_NUMBER, /* the value of a __LINE__ */
};

struct token {
    const char *text; /* without line splices; a digraph has its usual spelling */
    uint32_t start;   /* these two are offsets in the source */
    uint32_t end;
    uint32_t line;          /* counted from the start of the text */
    uint32_t presumed_line; /* as #line directives have it, once preprocessed */
    uint8_t kind;
    bool follows_space;
    bool was_scanned; /* for macros, so one of the compiler's would have replaced it by now */
    bool is_final;    /* a macro's name that may no longer be expanded */
};

struct tokens {
    struct token *items;
    size_t count;
};

/* Fails the arena on text that compilers disagree about, such as trigraphs. */
struct tokens tokens_of(struct arena *arena, const char *source);
/* The same for a whole source. It lets the arena grow in proportion. */
struct tokens tokens_of_source(struct arena *arena, const char *source);
/* Fails the arena at once if a source is larger than the shim analyses. */
void source_check_size(struct arena *arena, const char *source);

/* Appends to a list that nothing else points into. */
void tokens_push(struct arena *arena, struct tokens *tokens, struct token token);

static inline bool token_is(const struct token *token, const char *text)
{
    return strcmp(token->text, text) == 0;
}

/* The text of a token, or "" if there is none at that position. */
static inline const char *tokens_text(struct tokens tokens, size_t position)
{
    return position < tokens.count ? tokens.items[position].text : "";
}

static inline bool tokens_have(struct tokens tokens, size_t position, const char *text)
{
    return strcmp(tokens_text(tokens, position), text) == 0;
}

/* The tokens between the # at `position` and the end of its directive. */
struct tokens tokens_directive(struct tokens tokens, size_t position);

/* The tokens on one line, with a space where they had any. */
const char *tokens_spelled(struct arena *arena, struct tokens tokens);

/* Whether `word` is in a list that has a space before and after each word. */
bool word_is_among(const char *word, const char *list);

/* A hash that comments and layout do not affect. 0 if the source cannot be read. */
uint64_t source_fingerprint(const char *source);
/* pyopencl ends each source with an unused constant whose name is random. */
struct tokens tokens_without_random_ending(struct tokens tokens);
