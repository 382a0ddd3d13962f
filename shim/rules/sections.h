/* The text format that rule files and suppression files share. docs/rules.md describes it. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

struct section {
    struct section *next;
    const char *name;
    const char *file;
    unsigned line;
    struct strings values[]; /* indexed like the grammar's keys */
};

struct key {
    const char *name;
    /* Checks one line's items, failing the arena with the mistake. NULL takes any. */
    void (*check)(struct arena *arena, struct strings items);
};

struct grammar {
    const char *noun;
    const struct key *keys;
    size_t key_count;
    /* Checks a section once it is complete. */
    void (*check)(struct arena *arena, const struct section *section);
};

/* Starts out zeroed. */
struct sections {
    struct arena arena;
    struct section *first;
    struct section *last;
};

/* Adds the sound sections of a text. Each other one adds a "file:line: ..." line to `problems`. */
void sections_parse(struct sections *sections, const struct grammar *grammar, const char *file,
                    const struct text *text, struct text *problems);
/* The same for a file. Returns false if it cannot be read, which is a problem too. */
bool sections_read(struct sections *sections, const struct grammar *grammar, const char *path,
                   struct text *problems);

/* Whether any of the patterns matches, ignoring case. In them, * and ? are wild. */
bool patterns_match(struct strings patterns, const char *text);
/* Fails the arena unless every item, in any case, is in a list such as " yes no ". */
void check_choices(struct arena *arena, struct strings items, const char *choices);
/* Fails the arena for a pattern that was surely meant otherwise, and would never match. */
void check_patterns(struct arena *arena, struct strings items);
/* Appends an item, quoted if it would not otherwise be read back the same. */
void item_write(struct text *out, const char *item);
