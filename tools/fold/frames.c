#include "fold/frames.h"

#include "fold/declarators.h"
#include "fold/members.h"
#include "fold/types.h"

/* By its position, since a prototype may have other names than the definition. */
const char *frame_member_for(const struct program *program, const struct node *parameter)
{
    size_t position = 0;
    while (child(parameter->parent, position) != parameter)
        position++;
    const struct node *defined = child(parameter->function->target, position);
    if (!defined || defined->construct != PARAMETER)
        decline(program, parameter->name, "a prototype does not match its function");
    return arena_printf(program->arena, "gpushim_argument_%s", name_of(program, defined));
}

void print_frame(struct printer *printer, const struct node *function)
{
    print(printer, "struct gpushim_frame_%u {", function->target->number);
    FOR_EACH_NODE (parameter, function->children) {
        if (parameter->construct == PARAMETER && !type_is_handle(parameter->type)) {
            print_member(printer, parameter, frame_member_for(printer->program, parameter));
            print(printer, ";");
        }
    }
    if (type_kind(function->type) == CXType_Void) {
        print(printer, "char gpushim_result"); /* a struct cannot be empty */
        consume(printer->program, (struct span){function->span.first, function->name});
    } else {
        print_member(printer, function, "gpushim_result");
    }
    print(printer, "; };");
}

static void print_function_specifiers(struct printer *printer, struct span span)
{
    const struct program *program = printer->program;
    for (size_t at = span.first; at < span.end; at = after_group(program, at)) {
        if (!word_is_among(token_at(program, at), FUNCTION_SPECIFIERS))
            continue;
        for (size_t word = at; word < after_group(program, at); word++) {
            if (word_is_among(token_at(program, word), " const pure __const__ __pure__ "))
                decline(program, word, "a function with a barrier claims to have no effect");
        }
        print_span(printer, NULL, (struct span){at, after_group(program, at)});
    }
}

void print_folded_signature(struct printer *printer, const struct node *function)
{
    struct program *program = printer->program;
    struct span parameters = {function->name + 1, after_group(program, function->name + 1)};
    print_function_specifiers(printer, (struct span){parameters.end, signature_end(function)});
    print_function_specifiers(printer, (struct span){function->span.first, function->name});
    print(printer,
          "void %s(__private unsigned *gpushim_state, "
          "__private struct gpushim_frame_%u *gpushim_frame",
          name_of(program, function), function->target->number);
    FOR_EACH_NODE (parameter, function->children) {
        if (parameter->construct == PARAMETER && type_is_handle(parameter->type)) {
            print(printer, ",");
            print_span(printer, function,
                       (struct span){specifiers_of(program, parameter).first, parameter->span.end});
        }
    }
    print(printer, ")");
    program->is_accounted[function->name] = true;
    consume_own(program, function, " ( void , ) ");
}
