/*
 * What an expression evaluates ahead of such a call has to be evaluated ahead of it still: the
 * call may change memory, and so may other items while it waits. So those operands are settled
 * first. Settling saves each read and each effect in a temporary. It leaves the arithmetic on them
 * where it is, because a compiler may fuse a * b + c only within one expression.
 *
 * C leaves the order of operands open. This follows clang, on which most drivers are built: as
 * written, except that the right side of an assignment comes first, unless it is a struct, and that
 * a struct which is passed to a function is copied last. Its other exceptions are declined.
 */
#include "fold/hoist.h"

#include "fold/analyse.h"
#include "fold/frames.h"
#include "fold/types.h"

static bool is_pure_call(const struct program *program, const struct node *call)
{
    FOR_EACH_NODE (argument, call->children) {
        /* libclang shows a pointer that comes from an array parameter as an array. */
        if (type_kind(argument->type) == CXType_Pointer || type_is_array(argument->type))
            return false;
    }
    return !call->target && !starts_with(name_of(program, call), "read_image");
}

/* Whether it has no effect, and reads nothing that a call or another item could change. */
static bool is_stable(const struct program *program, const struct node *node)
{
    const struct node *variable = node->target;
    if (node->replacement || node->construct == SIZEOF)
        return true;
    if (node->construct == NAME)
        return !variable || variable->is_constant || type_is_handle(variable->type) ||
               (!variable->is_exposed &&
                (variable->construct == PARAMETER || type_space(variable->type) != SPACE_LOCAL));
    if (node->construct == ASSIGNMENT || node->construct == INCREMENT ||
        node->construct == INDIRECTION || node->construct == SUBSCRIPT ||
        (node->construct == MEMBER && has_arrow(program, node)) ||
        (node->construct == CALL && !is_pure_call(program, node)))
        return false;
    FOR_EACH_NODE (part, node->children) {
        if (!is_stable(program, part))
            return false;
    }
    return true;
}

/* A compound literal is a copy already, so it does not matter when that is copied again. */
static bool is_struct_argument(const struct node *node)
{
    return node->construct == IMPLICIT && node->parent->construct == CALL &&
           type_kind(node->type) == CXType_Record && child(node, 0)->construct != COMPOUND_LITERAL;
}

/* clang follows the order of the members, not of their designators, and reads a whole vector ahead
 * of its subscript. */
static void check_order_is_as_written(const struct program *program, const struct node *node)
{
    size_t unstable = 0;
    bool is_reordered =
        node->construct == SUBSCRIPT && type_kind(child(node, 0)->type) == CXType_ExtVector;
    const struct node *previous = NULL;
    FOR_EACH_NODE (part, node->children) {
        unstable += !is_stable(program, part);
        is_reordered |= previous && part->construct == DESIGNATION &&
                        !(previous->construct == DESIGNATION && previous->place >= 0 &&
                          previous->place < part->place);
        previous = part;
    }
    if (is_reordered && unstable > 1)
        decline(program, node->span.first,
                "the order of its operands round a barrier is not known");
}

static void save(struct folding *folding, struct node *node)
{
    struct arena *arena = folding->program->arena;
    /* The device may differ from clang on this type: its size_t or its 1.0 may be narrower. */
    enum CXTypeKind kind = type_kind(node->type);
    bool is_in_doubt = node->construct == CONDITIONAL &&
                       (kind == CXType_Long || kind == CXType_ULong || kind == CXType_Double);
    /* With a constant test, a product in the chosen side may be fused with a sum outside it. */
    if (node->construct == CONDITIONAL && type_is_floating(node->type) &&
        is_invariant(child(node, 0)))
        decline(folding->program, node->span.first,
                "a floating-point choice with a fixed test is made before a barrier");
    const char *type = is_in_doubt ? NULL : type_at_file_scope(arena, node->type);
    if (!type)
        decline(folding->program, node->span.first,
                "an operand whose type cannot be named is read before a barrier");
    print(&folding->ahead, "typedef %s %s gpushim_type_%u;",
          type_is_packed(node->type) ? "GPUSHIM_PACKED" : "", type, node->number);
    print(&folding->once, "gpushim_type_%u gpushim_operand_%u[GPUSHIM_FOLD];", node->number,
          node->number);
    const char *saved = arena_printf(arena, "gpushim_operand_%u" PER_ITEM, node->number);
    print(&folding->each, "%s =", saved);
    region_add(folding, node);
    print(&folding->each, ";");
    node->replacement = saved;
}

/* libclang shows no read for the operand of as_type(), nor for a struct or a vector in a list. So
 * an object counts as read unless its place is one where only its address is wanted. */
static bool is_read_unmarked(const struct program *program, const struct node *node)
{
    switch (node->parent->construct) {
    case IMPLICIT:
    case PARENTHESES:
    case MEMBER:
    case SUBSCRIPT:
    case ADDRESS:
        return false;
    default:
        return is_lvalue(program, node) &&
               !(is_update(node->parent) && child(node->parent, 0) == node);
    }
}

static bool must_be_saved_whole(const struct program *program, const struct node *node)
{
    if (is_read_unmarked(program, node))
        return true;
    switch (node->construct) {
    case IMPLICIT:
        return is_lvalue(program, child(node, 0)) && !is_decaying_array(child(node, 0)) &&
               !is_struct_argument(node);
    case CALL:
        return !is_pure_call(program, node);
    default:
        return node->construct == ASSIGNMENT || node->construct == INCREMENT ||
               node->construct == LOGICAL || node->construct == CONDITIONAL;
    }
}

/* Afterwards the expression may be evaluated later. Of an lvalue, only the address is settled. */
static void settle(struct folding *folding, struct node *node)
{
    if (is_stable(folding->program, node))
        return;
    if (must_be_saved_whole(folding->program, node)) {
        save(folding, node);
        return;
    }
    check_order_is_as_written(folding->program, node);
    if (node->construct == COMMA) {
        region_add(folding, child(node, 0));
        print(&folding->each, ";");
        child(node, 0)->replacement = "(void)0";
    }
    FOR_EACH_NODE (part, node->children)
        settle(folding, part);
}

/* Each argument goes to a member of the function's frame, of which each item has one. */
static void pass_argument(struct folding *folding, const struct node *call, size_t position)
{
    print(&folding->each, "gpushim_call_%u" PER_ITEM ".%s =", call->number,
          frame_member_for(folding->program, child(call->target, position)));
    region_add(folding, child(call, position));
    print(&folding->each, ";");
}

static void pass_arguments(struct folding *folding, const struct node *call,
                           struct printer *handles)
{
    struct program *program = folding->program;
    for (size_t i = 0; i < call->children.count; i++) {
        struct node *argument = child(call, i);
        const struct node *parameter = child(call->target, i);
        if (!parameter || parameter->construct != PARAMETER)
            decline(program, call->name, "%s takes other arguments", name_of(program, call));
        if (type_is_handle(parameter->type)) {
            if (!is_invariant(argument))
                decline(program, call->name, "it chooses an image or sampler at run time");
            print(handles, ",");
            print_node(handles, argument);
            continue;
        }
        hoist_calls(folding, argument);
        if (is_struct_argument(argument))
            settle(folding, argument);
        else
            pass_argument(folding, call, i);
    }
    for (size_t i = 0; i < call->children.count; i++) {
        if (is_struct_argument(child(call, i)))
            pass_argument(folding, call, i);
    }
}

static void hoist_call(struct folding *folding, struct node *call)
{
    struct program *program = folding->program;
    const char *frame = arena_printf(program->arena, "gpushim_call_%u", call->number);
    struct printer handles = {.program = program};
    print(&folding->once, "struct gpushim_frame_%u %s[GPUSHIM_FOLD];", call->target->number, frame);
    pass_arguments(folding, call, &handles);
    region_end_before_barrier(folding, call);
    folding->once.has_strayed |= handles.has_strayed;
    print(&folding->once, "%s(gpushim_state, %s %s);", name_of(program, call), frame,
          arena_string(&handles.text));
    call->replacement = type_kind(call->type) == CXType_Void
                            ? "(void)0"
                            : arena_printf(program->arena, "%s" PER_ITEM ".gpushim_result", frame);
    program->is_accounted[call->name] = true;
    consume_own(program, call, " ( , ) ");
}

/* Of &&, ||, ?: and a comma, only the first operand is certain to be evaluated first. */
static bool can_be_hoisted(const struct program *program, const struct node *node)
{
    if (node->construct == LOGICAL || node->construct == CONDITIONAL || node->construct == COMMA)
        return !child(node, 1)->has_barrier && !last_child(node)->has_barrier;
    return node->construct != SIZEOF && !is_barrier(program, node);
}

void hoist_calls(struct folding *folding, struct node *node)
{
    if (!node || !node->has_barrier)
        return;
    if (!can_be_hoisted(folding->program, node))
        decline(folding->program, node->span.first,
                "it reaches a barrier in the middle of an expression");
    if (node->construct == CALL && node->target && node->target->has_barrier) {
        hoist_call(folding, node);
        return;
    }
    check_order_is_as_written(folding->program, node);
    bool is_backwards = node->construct == ASSIGNMENT && type_kind(node->type) != CXType_Record;
    size_t count = node->children.count;
    size_t settled = 0;
    for (size_t i = 0; i < count; i++) {
        struct node *operand = child(node, is_backwards ? count - 1 - i : i);
        for (; operand->has_barrier && settled < i; settled++)
            settle(folding, child(node, is_backwards ? count - 1 - settled : settled));
        hoist_calls(folding, operand);
    }
}
