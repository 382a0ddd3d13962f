#include "fold/parse.h"

#include "clc/builtins.h"
#include "clc/declarations.h"

#include <stdio.h>

EMBED_TEXT(vendor_header, "tools/fold/vendor.cl");

/*
 * Inside a macro with arguments, libclang's locations are not reliable. The source has been
 * preprocessed, so the only such macros left are as_int() and its kin. They are expanded here.
 */
static const char **spellings_of(const struct program *program)
{
    struct tokens tokens = program->tokens;
    const char **spellings = arena_alloc(program->arena, (tokens.count + 1) * sizeof *spellings);
    for (size_t at = 0; at < tokens.count; at++) {
        const char *text = tokens.items[at].text;
        if (tokens.items[at].kind == TOKEN_PRAGMA) {
            spellings[at] = arena_printf(program->arena, "#%s", text);
        } else if (starts_with(text, "as_") && builtin_of(text + strlen("as_")) == BUILTIN_TYPE &&
                   tokens_have(tokens, at + 1, "(")) {
            spellings[at] = "__builtin_astype";
            spellings[closing_bracket(program->arena, tokens, at + 1)] =
                arena_printf(program->arena, ",%s)", text + strlen("as_"));
        } else if (!spellings[at]) {
            spellings[at] = text;
        }
    }
    return spellings;
}

/* A token to a line, so that a location's line says which token it is. */
static const char *text_for_clang(const struct program *program)
{
    struct arena_text text = {0};
    const char **spellings = spellings_of(program);
    for (size_t at = 0; at < program->tokens.count; at++) {
        arena_add(program->arena, &text, spellings[at]);
        arena_add(program->arena, &text, "\n");
    }
    return arena_string(&text);
}

/* A program may have a bit_reverse() of its own, and then it is not the extension's. */
static const char *vendor_header_for(const struct program *program)
{
    struct arena *arena = program->arena;
    struct declarations declarations = program->declarations;
    const char *header = vendor_header;
    for (size_t i = 0; i < declarations.count; i++) {
        struct strings names = declarations.items[i].names;
        for (const char **name = names.items; name && name < names.items + names.count; name++) {
            if (builtin_of(*name) == BUILTIN_FUNCTION && !starts_with(*name, "as_"))
                header = arena_printf(arena, "#define %s gpushim_%s\n%s#undef %s\n", *name, *name,
                                      header, *name);
        }
    }
    return header;
}

static void check_diagnostics(const struct parser *parser, const struct program *program,
                              const char *complaint)
{
    for (unsigned i = 0; i < clang_getNumDiagnostics(parser->unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(parser->unit, i);
        bool is_error = clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
        size_t position = parser_position(parser, clang_getDiagnosticLocation(diagnostic));
        CXString spelling = clang_getDiagnosticSpelling(diagnostic);
        char message[140];
        snprintf(message, sizeof message, "%s", clang_getCString(spelling));
        clang_disposeString(spelling);
        clang_disposeDiagnostic(diagnostic);
        if (is_error)
            decline(program, position, "%s (%s)", complaint, message);
    }
}

void parser_read(struct parser *parser, const struct program *program, const char *standard,
                 const char *complaint)
{
    /* SPIR has every extension, and the source's conditions have been settled already. */
    const char *arguments[] = {"-xcl",     standard,      "-target",  "spir64",    "-w",
                               "-isystem", CLANG_HEADERS, "-include", "/vendor.cl"};
    const char *text = text_for_clang(program);
    const char *header = vendor_header_for(program);
    struct CXUnsavedFile files[] = {{"/program.cl", text, strlen(text)},
                                    {"/vendor.cl", header, strlen(header)}};
    parser->index = clang_createIndex(0, 0);
    parser->unit = clang_parseTranslationUnit(parser->index, files[0].Filename, arguments,
                                              COUNT_OF(arguments), files, COUNT_OF(files), 0);
    if (!parser->unit)
        decline(program, SIZE_MAX, "%s with %s", complaint, standard);
    parser->file = clang_getFile(parser->unit, files[0].Filename);
    check_diagnostics(parser, program, complaint);
}

void parser_free(struct parser *parser)
{
    if (parser->unit)
        clang_disposeTranslationUnit(parser->unit);
    if (parser->index)
        clang_disposeIndex(parser->index);
}

size_t parser_position(const struct parser *parser, CXSourceLocation location)
{
    CXFile file;
    unsigned line;
    clang_getExpansionLocation(location, &file, &line, NULL, NULL);
    bool is_in_program = file == parser->file; /* clang_File_isEqual() mixes up unsaved files */
    return is_in_program ? line - 1 : SIZE_MAX;
}

struct span parser_span(const struct parser *parser, CXCursor cursor)
{
    CXSourceRange extent = clang_getCursorExtent(cursor);
    return (struct span){parser_position(parser, clang_getRangeStart(extent)),
                         parser_position(parser, clang_getRangeEnd(extent)) + 1};
}
