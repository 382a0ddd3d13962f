/* Has libclang read tokens, so that each place in its answer is one of those tokens. */
#pragma once

#include "fold/syntax.h"

/* Starts out zeroed. It holds libclang's memory, so it must be freed even if the arena fails. */
struct parser {
    CXIndex index;
    CXTranslationUnit unit;
    CXFile file;
};

/* Declines on any error. `complaint` opens the reason. */
void parser_read(struct parser *parser, const struct program *program, const char *standard,
                 const char *complaint);
void parser_free(struct parser *parser);

/* The token at a location. SIZE_MAX if that is not in the program. */
size_t parser_position(const struct parser *parser, CXSourceLocation location);
struct span parser_span(const struct parser *parser, CXCursor cursor);
