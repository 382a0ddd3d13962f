#include "clc/layout.h"

struct page {
    struct arena *arena;
    struct arena_text text;
    size_t braces;
    size_t parentheses;
    bool is_line_open;
};

static void end_line(struct page *page)
{
    arena_add(page->arena, &page->text, page->is_line_open ? "\n" : "");
    page->is_line_open = false;
}

/* Only pairs that cannot run together into another token go without a space. */
static bool needs_space(const struct token *before, const struct token *token)
{
    bool is_operand = before->kind == TOKEN_WORD || word_is_among(before->text, " ) ] ");
    if (word_is_among(before->text, " ( [ ") || word_is_among(token->text, " ) ] , ; "))
        return false;
    if (word_is_among(token->text, " ( [ . -> ++ -- ") && is_operand)
        return word_is_among(before->text, " if for while switch return ");
    return !(word_is_among(before->text, " . -> ! ") && token->kind == TOKEN_WORD);
}

static void put_directive(struct page *page, const char *text)
{
    end_line(page);
    arena_add(page->arena, &page->text, arena_printf(page->arena, "#%s\n", text));
}

static void put(struct page *page, struct tokens tokens, size_t at, enum layout layout)
{
    const struct token *token = &tokens.items[at];
    uint32_t line = layout == LAYOUT_FORMAT_1 ? token->line : token->presumed_line;
    bool is_line_macro = layout == LAYOUT_FORMAT_1 && token->kind == TOKEN_LINE_NUMBER;
    if (layout == LAYOUT_NUMBERED && at > 0 && line != token[-1].presumed_line)
        end_line(page);
    page->braces -= token_is(token, "}") && page->braces > 0;
    if (!page->is_line_open && layout != LAYOUT_READABLE)
        put_directive(page, arena_printf(page->arena, "line %u", line));
    for (size_t i = 0; !page->is_line_open && layout == LAYOUT_READABLE && i < page->braces; i++)
        arena_add(page->arena, &page->text, "    ");
    arena_add(page->arena, &page->text,
              page->is_line_open && needs_space(token - 1, token) ? " " : "");
    arena_add(page->arena, &page->text, is_line_macro ? "__LINE__" : token->text);
    page->is_line_open = true;
    page->braces += token_is(token, "{");
    page->parentheses += token_is(token, "(");
    page->parentheses -= token_is(token, ")") && page->parentheses > 0;
    /* Braces that hold values, not statements, stay on their line. */
    bool opens_block = token_is(token, "{") && !word_is_among(tokens_text(tokens, at - 1), " = , ");
    bool closes_block =
        token_is(token, "}") && !word_is_among(tokens_text(tokens, at + 1), " ; , ) else ");
    if (page->parentheses == 0 &&
        (token_is(token, ";") || (layout == LAYOUT_READABLE && (opens_block || closes_block))))
        end_line(page);
}

const char *layout_of(struct arena *arena, struct tokens tokens, enum layout layout)
{
    struct page page = {.arena = arena};
    for (size_t at = 0; at < tokens.count; at++) {
        const struct token *token = &tokens.items[at];
        if (token->kind == TOKEN_PRAGMA) {
            put_directive(&page, token->text);
        } else if (token->kind == TOKEN_DIRECTIVE) {
            struct tokens directive = tokens_directive(tokens, at);
            if (!tokens_have(directive, 0, "line"))
                put_directive(&page, tokens_spelled(arena, directive));
            at += directive.count + 1;
        } else if (token->kind == TOKEN_STRINGIFIED) {
            arena_fail(arena, "it makes a string with #");
        } else {
            put(&page, tokens, at, layout);
        }
    }
    end_line(&page);
    return arena_string(&page.text);
}
