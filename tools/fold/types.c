#include "fold/types.h"

#include <stdio.h>

enum address_space type_space(CXType type)
{
    return clang_getAddressSpace(clang_getCanonicalType(type));
}

enum CXTypeKind type_kind(CXType type)
{
    return clang_getCanonicalType(type).kind;
}

bool type_is_integer(CXType type)
{
    return type_kind(type) >= CXType_Bool && type_kind(type) <= CXType_Int128;
}

bool type_is_floating(CXType type)
{
    enum CXTypeKind kind = type_kind(type);
    if (kind == CXType_ExtVector)
        return type_is_floating(clang_getElementType(clang_getCanonicalType(type)));
    return kind == CXType_Half || kind == CXType_Float || kind == CXType_Double;
}

bool type_is_array(CXType type)
{
    return type_kind(type) == CXType_ConstantArray || type_kind(type) == CXType_IncompleteArray;
}

bool type_is_handle(CXType type)
{
    return type_kind(type) >= CXType_OCLImage1dRO && type_kind(type) <= CXType_OCLSampler;
}

bool type_is_const(CXType type)
{
    return clang_isConstQualifiedType(clang_getCanonicalType(type));
}

bool type_is_volatile(CXType type)
{
    return clang_isVolatileQualifiedType(clang_getCanonicalType(type));
}

static CXType under_typedef(CXType type)
{
    return clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type));
}

static enum CXVisitorResult find_const_member(CXCursor member, CXClientData has_one)
{
    CXType type = clang_getCursorType(member);
    *(bool *)has_one |= type_is_const(type) || type_has_hidden_const(type);
    return CXVisit_Continue;
}

bool type_has_hidden_const(CXType type)
{
    bool has_const_member = false;
    switch (type.kind) {
    case CXType_ConstantArray:
        return type_has_hidden_const(clang_getArrayElementType(type));
    case CXType_Typedef:
        return type_is_const(under_typedef(type)) || type_has_hidden_const(under_typedef(type));
    case CXType_Elaborated:
        return type_has_hidden_const(clang_Type_getNamedType(type));
    case CXType_Record:
        clang_Type_visitFields(type, find_const_member, &has_const_member);
        return has_const_member;
    default:
        return false;
    }
}

static enum CXVisitorResult find_packed_member(CXCursor member, CXClientData has_one)
{
    CXType type = clang_getCursorType(member);
    CXType whole = clang_getCursorType(clang_getCursorSemanticParent(member));
    *(bool *)has_one |=
        clang_Type_getAlignOf(type) > clang_Type_getAlignOf(whole) || type_is_packed(type) ||
        clang_Cursor_getOffsetOfField(member) % (8 * MAX(clang_Type_getAlignOf(type), 1)) != 0;
    return CXVisit_Continue;
}

bool type_is_packed(CXType type)
{
    bool has_one = false;
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Record)
        clang_Type_visitFields(type, find_packed_member, &has_one);
    return has_one || (type_is_array(type) && type_is_packed(clang_getArrayElementType(type)));
}

/* NULL if it has none, or is declared inside a function. */
static const char *name_at_file_scope(struct arena *arena, CXCursor declaration)
{
    char name[200];
    CXString spelling = clang_getCursorSpelling(declaration);
    size_t length = (size_t)snprintf(name, sizeof name, "%s", clang_getCString(spelling));
    clang_disposeString(spelling);
    bool is_named = length > 0 && length < sizeof name && !strchr(name, ' ');
    return is_named && clang_getCursorSemanticParent(declaration).kind == CXCursor_TranslationUnit
               ? arena_copy(arena, name, length)
               : NULL;
}

/* A typedef's name is kept where it can be: size_t is not the same type on every device. */
static const char *typedef_at_file_scope(struct arena *arena, CXType type)
{
    CXType meant = under_typedef(type);
    bool has_qualifier =
        type_is_const(meant) || type_is_volatile(meant) || type_space(meant) != SPACE_NONE;
    const char *name = name_at_file_scope(arena, clang_getTypeDeclaration(type));
    return name && !has_qualifier ? name : type_at_file_scope(arena, meant);
}

static const char *pointer_at_file_scope(struct arena *arena, CXType pointee)
{
    static const char *const spaces[] = {
        [SPACE_NONE] = "",
        [SPACE_GLOBAL] = "__global ",
        [SPACE_LOCAL] = "__local ",
        [SPACE_CONSTANT] = "__constant ",
        [SPACE_PRIVATE] = "__private ",
        [SPACE_GENERIC] = "",
    };
    const char *text = type_at_file_scope(arena, pointee);
    if (!text || type_space(pointee) >= COUNT_OF(spaces))
        return NULL;
    return arena_printf(arena, "%s %s%s%s*", text, spaces[type_space(pointee)],
                        type_is_const(pointee) ? "const " : "",
                        type_is_volatile(pointee) ? "volatile " : "");
}

static const char *scalar_name(enum CXTypeKind kind)
{
    static const char *const names[] = {
        [CXType_Void] = "void",     [CXType_Bool] = "bool",     [CXType_Char_S] = "char",
        [CXType_SChar] = "char",    [CXType_UChar] = "uchar",   [CXType_Short] = "short",
        [CXType_UShort] = "ushort", [CXType_Int] = "int",       [CXType_UInt] = "uint",
        [CXType_Long] = "long",     [CXType_ULong] = "ulong",   [CXType_Half] = "half",
        [CXType_Float] = "float",   [CXType_Double] = "double",
    };
    return kind < COUNT_OF(names) ? names[kind] : NULL;
}

const char *type_at_file_scope(struct arena *arena, CXType type)
{
    CXCursor declaration = clang_getTypeDeclaration(type);
    const char *name;
    switch (type.kind) {
    case CXType_Typedef:
        return typedef_at_file_scope(arena, type);
    case CXType_Elaborated:
        return type_at_file_scope(arena, clang_Type_getNamedType(type));
    case CXType_Pointer:
        return pointer_at_file_scope(arena, clang_getPointeeType(type));
    case CXType_Enum:
        return type_at_file_scope(arena, clang_getEnumDeclIntegerType(declaration));
    case CXType_Record:
        name = name_at_file_scope(arena, declaration);
        return name
                   ? arena_printf(arena, "%s %s",
                                  declaration.kind == CXCursor_UnionDecl ? "union" : "struct", name)
                   : NULL;
    case CXType_ExtVector:
        name = scalar_name(type_kind(clang_getElementType(type)));
        return name ? arena_printf(arena, "%s%lld", name, clang_getNumElements(type)) : NULL;
    default:
        return scalar_name(type.kind);
    }
}
