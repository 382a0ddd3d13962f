#include "clc/references.h"

#include "clc/word_table.h"

/* A pass marks what it has met with its own number, so that no mark has to be cleared. */
struct name {
    struct positions declarers;
    bool is_defined;
    uint64_t met_in_pass;
};

struct node {
    struct {
        struct name **items;
        size_t count;
    } mentions;
    uint64_t met_in_pass;
};

struct references {
    struct word_table names;
    struct node *nodes; /* one for each declaration */
    uint64_t pass;
};

static void declare(struct arena *arena, struct references *references, const char *word,
                    size_t position, enum declaration_kind kind)
{
    struct name *name = word_table_find(&references->names, word);
    if (!name) {
        name = arena_alloc(arena, sizeof *name);
        word_table_put(arena, &references->names, arena_copy(arena, word, strlen(word)), name);
    }
    ARENA_PUSH(arena, name->declarers, position);
    name->is_defined |= kind == DECLARES_FUNCTION || kind == DECLARES_TYPE;
}

static void list_mentions(struct arena *arena, struct references *references, struct node *node,
                          struct tokens tokens)
{
    references->pass++;
    for (const struct token *token = tokens.items; token < tokens.items + tokens.count; token++) {
        struct name *name =
            token->kind == TOKEN_WORD ? word_table_find(&references->names, token->text) : NULL;
        if (name && name->met_in_pass != references->pass) {
            name->met_in_pass = references->pass;
            ARENA_PUSH(arena, node->mentions, name);
        }
    }
}

struct references *references_of(struct arena *arena, struct declarations declarations)
{
    struct references *references = arena_alloc(arena, sizeof *references);
    references->nodes = arena_alloc(arena, declarations.count * sizeof *references->nodes);
    for (size_t i = 0; i < declarations.count; i++) {
        const struct declaration *declaration = &declarations.items[i];
        for (size_t j = 0; j < declaration->names.count; j++)
            declare(arena, references, declaration->names.items[j], i, declaration->kind);
    }
    for (size_t i = 0; i < declarations.count; i++)
        list_mentions(arena, references, &references->nodes[i], declarations.items[i].tokens);
    return references;
}

bool references_define(const struct references *references, const char *name)
{
    const struct name *found = word_table_find(&references->names, name);
    return found && found->is_defined;
}

static void reach(struct arena *arena, struct references *references, struct name *name,
                  struct positions *reached)
{
    for (size_t i = 0; name->met_in_pass != references->pass && i < name->declarers.count; i++) {
        struct node *node = &references->nodes[name->declarers.items[i]];
        if (node->met_in_pass != references->pass)
            ARENA_PUSH(arena, *reached, name->declarers.items[i]);
        node->met_in_pass = references->pass;
    }
    name->met_in_pass = references->pass;
}

struct positions references_reach(struct arena *arena, struct references *references,
                                  const char *kernel)
{
    struct positions reached = {0};
    if (!references_define(references, kernel))
        arena_fail(arena, "its definition was not found");
    references->pass++;
    reach(arena, references, word_table_find(&references->names, kernel), &reached);
    for (size_t i = 0; i < reached.count; i++) {
        const struct node *node = &references->nodes[reached.items[i]];
        for (size_t j = 0; j < node->mentions.count; j++)
            reach(arena, references, node->mentions.items[j], &reached);
    }
    return reached;
}
