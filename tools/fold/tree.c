#include "fold/tree.h"

#include <stdio.h>
#include <unistd.h>

struct building {
    struct program *program;
    struct node *parent;
    GHashTable *variables; /* by the offset of their names */
};

void decline(const struct node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("declined: ");
    vprintf(format, arguments);
    va_end(arguments);
    unsigned line = 0;
    if (node)
        clang_getPresumedLocation(clang_getCursorLocation(node->cursor), NULL, &line, NULL);
    printf(line ? ", on line %u\n" : "\n", line);
    fflush(stdout);
    _exit(1);
}

const char *keep_string(const struct program *program, CXString string)
{
    char *copy = g_strdup(clang_getCString(string) ? clang_getCString(string) : "");
    clang_disposeString(string);
    return pool_keep(program->pool, copy, g_free);
}

const char *text_between(const struct program *program, size_t start, size_t end)
{
    return pool_keep(program->pool,
                     g_strndup(program->source + start, end > start ? end - start : 0), g_free);
}

static size_t offset_of(CXSourceLocation location)
{
    unsigned offset;
    clang_getFileLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

/* clang ends "(float4)(x)" at the x. */
static void close_parentheses(const struct program *program, struct node *cast)
{
    int depth = 0;
    for (size_t at = cast->start; at < cast->end; at++)
        depth += (program->source[at] == '(') - (program->source[at] == ')');
    for (; depth > 0 && program->source[cast->end] == ')'; depth--)
        cast->end++;
}

static void correct_end(const struct program *program, struct node *node)
{
    if (last_child(node))
        node->end = MAX(node->end, last_child(node)->end);
    if (node->kind == CXCursor_CStyleCastExpr)
        close_parentheses(program, node);
    const char *after = program->source + node->end;
    bool is_closed = node->kind == CXCursor_CompoundStmt || after[-1] == ';';

    if (clang_isStatement(node->kind) && !is_closed && after[strspn(after, " \n")] == ';')
        node->end += strspn(after, " \n") + 1;
}

static enum CXChildVisitResult add_node(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                        CXClientData data)
{
    struct building *building = data;
    struct program *program = building->program;
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    bool is_wanted = building->parent
                         ? !clang_isReference(kind) && !clang_isAttribute(kind)
                         : kind == CXCursor_FunctionDecl &&
                               clang_Location_isFromMainFile(clang_getCursorLocation(cursor));
    if (!is_wanted)
        return CXChildVisit_Continue;
    struct node *node = POOL_NEW(program->pool, struct node);
    CXSourceRange extent = clang_getCursorExtent(cursor);
    *node = (struct node){cursor,
                          kind,
                          keep_string(program, clang_getCursorSpelling(cursor)),
                          offset_of(clang_getRangeStart(extent)),
                          offset_of(clang_getRangeEnd(extent)),
                          building->parent,
                          .children = pool_list(program->pool)};
    g_ptr_array_add(building->parent ? building->parent->children : program->functions, node);
    if (kind == CXCursor_VarDecl || kind == CXCursor_ParmDecl)
        g_hash_table_insert(building->variables,
                            GSIZE_TO_POINTER(offset_of(clang_getCursorLocation(cursor))), node);
    CXSourceLocation declared = clang_getCursorLocation(clang_getCursorReferenced(cursor));
    if (kind == CXCursor_DeclRefExpr && clang_Location_isFromMainFile(declared))
        node->target =
            g_hash_table_lookup(building->variables, GSIZE_TO_POINTER(offset_of(declared)));
    clang_visitChildren(cursor, add_node, &(struct building){program, node, building->variables});
    correct_end(program, node);
    return CXChildVisit_Continue;
}

static void check_diagnostics(const struct program *program, CXTranslationUnit unit)
{
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        unsigned line;
        clang_getPresumedLocation(clang_getDiagnosticLocation(diagnostic), NULL, &line, NULL);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            decline(NULL, "clang cannot read it (%s), on line %u",
                    keep_string(program, clang_getDiagnosticSpelling(diagnostic)), line);
        clang_disposeDiagnostic(diagnostic);
    }
}

void program_parse(struct program *program, const char *standard)
{
    /* SPIR has every extension, and the source's conditions have been settled already. */
    const char *arguments[] = {"-xcl", standard,   "-target",    "spir64",
                               "-w",   "-isystem", CLANG_HEADERS};
    struct CXUnsavedFile file = {"program.cl", program->source, strlen(program->source)};
    CXIndex index = pool_keep(program->pool, clang_createIndex(0, 0), clang_disposeIndex);
    CXTranslationUnit unit = clang_parseTranslationUnit(index, file.Filename, arguments,
                                                        G_N_ELEMENTS(arguments), &file, 1, 0);
    if (!unit)
        decline(NULL, "clang cannot read it");
    pool_keep(program->pool, unit, (GDestroyNotify)clang_disposeTranslationUnit);
    check_diagnostics(program, unit);
    g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);
    program->functions = pool_list(program->pool);
    clang_visitChildren(clang_getTranslationUnitCursor(unit), add_node,
                        &(struct building){program, NULL, variables});
}

struct node *program_definition(const struct program *program, const char *name)
{
    struct node *found = NULL;
    FOR_EACH (struct node, function, program->functions) {
        if (strcmp(function->name, name) != 0 || !clang_isCursorDefinition(function->cursor))
            continue;
        if (found)
            decline(function, "%s is overloaded", name);
        found = function;
    }
    return found;
}
