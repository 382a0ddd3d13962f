#include "fold/probe.h"

#include "fold/parse.h"

static enum CXChildVisitResult add_name(CXCursor cursor, CXCursor parent, CXClientData answer)
{
    (void)parent;
    if (cursor.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(cursor)) {
        CXString name = clang_getCursorSpelling(cursor);
        text_printf(answer, " %s ", clang_getCString(name));
        clang_disposeString(name);
    }
    return CXChildVisit_Continue;
}

static bool has_errors(CXTranslationUnit unit)
{
    bool has_one = false;
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        has_one |= clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
        clang_disposeDiagnostic(diagnostic);
    }
    return has_one;
}

bool probe_answer(const char *source, const char *standard, struct text *answer)
{
    const char *arguments[] = {"-xcl",         standard,     "-target",     "spir64",
                               "-w",           "-isystem",   CLANG_HEADERS, "-Xclang",
                               "-cl-ext=-all", "-U__SPIR__", "-U__SPIR64__"};
    struct CXUnsavedFile file = {"/probe.cl", source, strlen(source)};
    struct parser parser = {.index = clang_createIndex(0, 0)};
    parser.unit = clang_parseTranslationUnit(parser.index, file.Filename, arguments,
                                             COUNT_OF(arguments), &file, 1, 0);
    bool compiles = parser.unit && !has_errors(parser.unit);
    if (compiles)
        clang_visitChildren(clang_getTranslationUnitCursor(parser.unit), add_name, answer);
    parser_free(&parser);
    return compiles;
}
