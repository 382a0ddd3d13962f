#include "shimreport/places.h"

#include "base/base.h"

#include <inttypes.h>

enum {
    /* Such as <float, 256>, which tells one instance of a template from another. */
    LONGEST_KEPT_ARGUMENTS = 16,
};

const char *format_position(struct pool *pool, const struct frame *frame)
{
    if (frame->file && frame->line)
        return pool_printf(pool, "%s:%u", base_name(frame->file), frame->line);
    if (frame->module)
        return pool_printf(pool, "%s+0x%" PRIx64, base_name(frame->module), frame->address);
    return frame->file ? base_name(frame->file) : "generated code";
}

/* The > that closes a template's arguments, or NULL if `at` opens none. */
static const char *end_of_arguments(const char *name, const char *at)
{
    bool is_operator = at - name >= 8 && starts_with(at - 8, "operator");
    if (*at != '<' || at == name || is_operator ||
        !(g_ascii_isalnum(at[-1]) || strchr("_]:", at[-1])))
        return NULL;
    for (int depth = 0; *at; at++) {
        depth += (*at == '<') - (*at == '>' && at[-1] != '-');
        if (depth == 0)
            return at;
    }
    return NULL;
}

static const char *with_short_templates(struct pool *pool, const char *function)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = function; *at; at++) {
        const char *end = end_of_arguments(function, at);
        if (end && end - at - 1 > LONGEST_KEPT_ARGUMENTS) {
            g_string_append(text, "<...");
            at = end;
        }
        g_string_append_c(text, *at);
    }
    return pool_string(pool, text->str);
}

const char *format_frame(struct pool *pool, const struct frame *frame)
{
    if (!frame->function)
        return format_position(pool, frame);
    const char *function = with_short_templates(pool, frame->function);
    if (frame->kind == FRAME_GENERATED)
        return function;
    return pool_printf(pool, "%s (%s)", function, format_position(pool, frame));
}

/* They are the last brackets of a C++ or C# name, and may hold brackets of their own. */
static const char *without_parameters(struct pool *pool, const char *function)
{
    int depth = 0;
    for (const char *at = strrchr(function, ')'); at && at > function; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return pool_printf(pool, "%.*s", (int)(at - function) - (at[-1] == ' '), function);
    }
    return function;
}

const char *format_spot(struct pool *pool, const struct frame *frame)
{
    if (!frame->function || frame->line)
        return format_position(pool, frame);
    const char *function = without_parameters(pool, with_short_templates(pool, frame->function));
    bool is_in_library = frame->module && strstr(base_name(frame->module), ".so");
    return is_in_library ? pool_printf(pool, "%s (%s)", function, base_name(frame->module))
                         : function;
}

const char *format_place(struct pool *pool, const struct stack *stack)
{
    if (stack->place)
        return stack->place;
    if (stack->count == 0)
        return "an unrecorded place";
    const struct frame *lead = &stack->frames[stack->lead];
    const struct frame *caller = stack->frames;
    /* An address in a stripped program says little without the module that made the call. */
    if (lead->module && !lead->line && caller->module && caller->module != lead->module)
        return pool_printf(pool, "%s from %s", format_spot(pool, caller), format_spot(pool, lead));
    return format_spot(pool, lead);
}
