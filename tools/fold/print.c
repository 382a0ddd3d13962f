#include "fold/print.h"

#include "fold/analyse.h"
#include "fold/types.h"

void print(struct printer *printer, const char *format, ...)
{
    struct arena *arena = printer->program->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    arena_add(arena, &printer->text, text);
    arena_add(arena, &printer->text, " ");
}

void consume(struct program *program, struct span span)
{
    for (size_t at = span.first; at < span.end; at++)
        program->is_accounted[at] = true;
}

void consume_own(struct program *program, const struct node *node, const char *words)
{
    size_t next = 0;
    for (size_t at = node->span.first; at < node->span.end;) {
        if (child(node, next) && child(node, next)->span.first == at) {
            at = child(node, next++)->span.end;
        } else {
            program->is_accounted[at] |= word_is_among(token_at(program, at), words);
            at++;
        }
    }
}

static void print_token(struct printer *printer, size_t at)
{
    struct program *program = printer->program;
    bool is_pragma = program->tokens.items[at].kind == TOKEN_PRAGMA;
    arena_add(program->arena, &printer->text, is_pragma ? "\n#" : "");
    arena_add(program->arena, &printer->text, token_at(program, at));
    arena_add(program->arena, &printer->text, is_pragma ? "\n" : " ");
    program->is_accounted[at] = true;
}

void print_span(struct printer *printer, const struct node *owner, struct span span)
{
    size_t next = 0;
    for (size_t at = span.first; at < span.end;) {
        const struct node *part = owner ? child(owner, next) : NULL;
        if (!part || part->span.first > at) {
            print_token(printer, at++);
            continue;
        }
        next++;
        if (part->span.first == at) {
            print_node(printer, part);
            at = part->span.end;
        }
    }
}

static void print_variable(struct printer *printer, const struct node *name)
{
    struct node *variable = name->target;
    if (variable->region && variable->region != printer->region)
        variable->outlives_region = printer->has_strayed = true;
    variable->last_read_in = MAX(variable->last_read_in, printer->region);
    print(printer, "%s",
          variable->replacement ? variable->replacement : name_of(printer->program, name));
    consume(printer->program, name->span);
}

/* Outside a region only the group's sizes are asked for, and any item will do. */
static const char *item_at(const struct printer *printer, const struct node *node)
{
    if (!node->function->is_folded)
        return "gpushim_item";
    return printer->region ? "gpushim_item_of(gpushim_turn)" : "0";
}

static void print_argument(struct printer *printer, const char *prefix, const struct node *argument)
{
    print(printer, ", %s(", prefix);
    print_node(printer, argument);
    print(printer, ")");
}

/* See folded_copies.cl. The device's compiler gives the element's size, which may be a size_t's. */
static void print_copy(struct printer *printer, const struct node *call)
{
    CXType to = clang_getArgType(clang_getCursorType(clang_getCursorReferenced(call->cursor)), 0);
    bool is_inward = type_space(clang_getPointeeType(to)) == SPACE_LOCAL;
    bool has_stride = call->children.count == 5;
    print(printer, "gpushim_copy_%s(%s", is_inward ? "in" : "out", item_at(printer, call));
    print_argument(printer, is_inward ? "(__local uchar *)" : "(__global uchar *)", child(call, 0));
    print_argument(printer, is_inward ? "(const __global uchar *)" : "(const __local uchar *)",
                   child(call, 1));
    print_argument(printer, "sizeof *", child(call, 0));
    print_argument(printer, "", child(call, 2));
    if (has_stride)
        print_argument(printer, "", child(call, 3));
    else
        print(printer, ", 1");
    print_argument(printer, "", last_child(call));
    print(printer, ")");
    printer->program->is_accounted[call->name] = true;
    consume_own(printer->program, call, " ( , ) ");
}

static void print_call_with_item(struct printer *printer, const struct node *call)
{
    struct program *program = printer->program;
    print(printer, "%s%s(%s", call->target ? "" : "gpushim_", name_of(program, call),
          item_at(printer, call));
    FOR_EACH_NODE (argument, call->children) {
        print(printer, ",");
        print_node(printer, argument);
    }
    print(printer, ")");
    program->is_accounted[call->name] = true;
    consume_own(program, call, " ( , ) ");
}

static bool catches_break(const struct node *node)
{
    return is_loop(node) || node->construct == SWITCH;
}

/* The next step towards the end of this item's turn, which is a round of the loop over turns. */
static const char *way_out(const struct node *node)
{
    for (node = node->parent; node; node = node->parent) {
        if (catches_break(node))
            return node->has_barrier ? "continue" : "break";
    }
    return "continue";
}

/* A jump out of its region sets the item aside until the place that it was going to. */
static void print_jump(struct printer *printer, const struct node *jump)
{
    const struct node *target = jump_target(jump);
    print(printer, "{");
    if (child(jump, 0)) {
        if (type_kind(target->type) != CXType_Void)
            print(printer, "gpushim_frame" PER_ITEM ".gpushim_result =");
        print(printer, "(");
        print_node(printer, child(jump, 0));
        print(printer, ");");
    }
    /* A continue passes any switch that it is in, both as written and here. */
    if (jump->construct == CONTINUE)
        print(printer, STATE " = %u; continue; }", state_midway(target));
    else
        print(printer, STATE " = %u; %s; }", state_after(target), way_out(jump));
    consume_own(printer->program, jump, " break continue return ; ");
}

static bool jumps_out_of_region(const struct node *node)
{
    if (node->construct == BREAK || node->construct == CONTINUE)
        return jump_target(node)->has_barrier;
    return node->construct == RETURN && node->function->is_folded;
}

/* A return gets out of these by "break", so the way out has to go on after them. */
static bool catches_return(const struct node *node)
{
    const struct node *statement = node->construct == ATTRIBUTED ? last_child(node) : node;
    return node->has_return && node->function->is_folded && catches_break(statement) &&
           node->parent->construct != ATTRIBUTED;
}

static void print_as_written(struct printer *printer, const struct node *node)
{
    bool starts_loop = is_loop(node) ? node->parent->construct != ATTRIBUTED
                                     : node->construct == ATTRIBUTED && is_loop(last_child(node));
    if (starts_loop && node->assigns_float)
        print(printer, "GPUSHIM_KEEP_ORDER");
    print_span(printer, node, node->span);
}

void print_node(struct printer *printer, const struct node *node)
{
    bool is_declared = node->construct == VARIABLE || node->construct == PARAMETER;
    /* Each turn would repeat it. Only a fault in this tool could lead here. */
    if (node->is_uniform && printer->region)
        decline(printer->program, node->span.first, "it has a construct that is not understood");
    if (node->replacement && !is_declared) {
        print(printer, "%s", node->replacement);
    } else if (node->construct == NAME && node->target) {
        print_variable(printer, node);
    } else if (builtin_called(printer->program, node) == BUILTIN_COPY) {
        print_copy(printer, node);
    } else if (takes_item(printer->program, node)) {
        print_call_with_item(printer, node);
    } else if (jumps_out_of_region(node)) {
        print_jump(printer, node);
    } else if (catches_return(node)) {
        print(printer, "{");
        print_as_written(printer, node);
        print(printer, "if " IS_SET_ASIDE " %s; }", way_out(node));
    } else {
        print_as_written(printer, node);
    }
}
