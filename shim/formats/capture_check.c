/* Checksums catch accidents. These checks also hold for a file that was made to mislead. */
#include "formats/capture_check.h"

static void require(struct arena *arena, bool holds, const char *otherwise)
{
    if (!holds)
        arena_fail(arena, "it is damaged: %s", otherwise);
}

static void check_program(struct arena *arena, const struct capture *capture)
{
    bool can_run = capture->obstacles.count == 0;
    require(arena, !can_run || capture->units.count > 0, "it has no program");
    require(arena, capture->link || capture->units.count <= 1, "its units are not linked");
    for (size_t i = 0; i < capture->units.count; i++) {
        const struct capture_unit *unit = &capture->units.items[i];
        require(arena, !can_run || unit->text || unit->binary.data || unit->il.data,
                "a unit has no code");
    }
    for (size_t i = 0; i < capture->headers.count; i++) {
        const struct capture_header *header = &capture->headers.items[i];
        require(arena, header->unit < capture->units.count && header->path && header->text,
                "a header is incomplete");
    }
}

static void check_image(struct arena *arena, const struct capture_memory *image)
{
    uint64_t size = image->element_size;
    bool overflows = false;
    for (size_t i = 0; i < COUNT_OF(image->region); i++)
        overflows |= __builtin_mul_overflow(size, image->region[i], &size);
    require(arena, !overflows && size > 0 && (image->has_parent || size == image->size),
            "an image has the wrong size");
}

static void check_view(struct arena *arena, const struct capture *capture, size_t position)
{
    const struct capture_memory *view = &capture->memory.items[position];
    require(arena, view->parent < position, "memory comes before its parent");
    require(arena, !view->before.data && !view->after.data, "a view has contents of its own");
    const struct capture_memory *parent = &capture->memory.items[view->parent];
    if (view->kind == CAPTURE_SUB_BUFFER)
        require(arena,
                parent->kind == CAPTURE_BUFFER && view->origin <= parent->size &&
                    view->size <= parent->size - view->origin,
                "a sub-buffer is outside its parent");
    else
        require(arena, view->kind == CAPTURE_IMAGE && parent->kind != CAPTURE_SVM_ALLOCATION,
                "memory has a parent that it cannot have");
}

static void check_contents(struct arena *arena, struct capture_bytes contents, uint64_t size,
                           bool is_needed)
{
    require(arena, contents.data || !is_needed, "the contents of some memory are missing");
    require(arena, !contents.data || contents.size == size, "contents have the wrong size");
}

static void check_memory(struct arena *arena, const struct capture *capture)
{
    bool has_after = false;
    for (size_t i = 0; i < capture->memory.count; i++)
        has_after |= capture->memory.items[i].after.data != NULL;
    for (size_t i = 0; i < capture->memory.count; i++) {
        const struct capture_memory *memory = &capture->memory.items[i];
        require(arena, memory->kind >= CAPTURE_BUFFER && memory->kind <= CAPTURE_SVM_ALLOCATION,
                "memory is of no known kind");
        if (memory->kind == CAPTURE_IMAGE)
            check_image(arena, memory);
        if (memory->has_parent) {
            check_view(arena, capture, i);
            continue;
        }
        require(arena, memory->kind != CAPTURE_SUB_BUFFER, "a sub-buffer has no parent");
        check_contents(arena, memory->before, memory->size, capture->obstacles.count == 0);
        check_contents(arena, memory->after, memory->size, has_after);
    }
}

static void check_argument(struct arena *arena, const struct capture *capture,
                           const struct capture_argument *argument)
{
    require(arena, argument->kind <= CAPTURE_OPAQUE, "an argument is of no known kind");
    require(arena, argument->kind != CAPTURE_VALUE || argument->value.data,
            "an argument lacks its value");
    require(arena, argument->kind != CAPTURE_OPAQUE || capture->obstacles.count > 0,
            "an argument is missing");
    bool is_pointer = argument->kind == CAPTURE_SVM_POINTER;
    if (!is_pointer && argument->kind != CAPTURE_MEMORY)
        return;
    require(arena, argument->memory < capture->memory.count, "an argument lacks its memory");
    const struct capture_memory *memory = &capture->memory.items[argument->memory];
    require(arena,
            is_pointer == (memory->kind == CAPTURE_SVM_ALLOCATION) &&
                argument->offset <= memory->size,
            "an argument does not fit its memory");
}

static void check_launch(struct arena *arena, const struct capture *capture)
{
    const struct capture_launch *launch = capture->launch;
    require(arena, launch || (capture->outcome && !capture->repair), "it has no launch");
    if (!launch)
        return;
    require(arena, launch->kernel, "its kernel has no name");
    require(arena,
            (launch->dimensions >= 1 && launch->dimensions <= COUNT_OF(launch->global)) ||
                capture->obstacles.count > 0,
            "its launch has the wrong number of dimensions");
    require(arena, !capture->repair || capture->repair->strategy, "its repair has no strategy");
    for (size_t i = 0; i < capture->arguments.count; i++)
        check_argument(arena, capture, &capture->arguments.items[i]);
}

void capture_check(struct arena *arena, const struct capture *capture)
{
    require(arena, capture->origin && capture->origin->call, "it does not say where it is from");
    require(arena, capture->device, "it has no device");
    require(arena, capture->launch || capture->arguments.count == 0, "a build has arguments");
    for (size_t i = 0; i < capture->obstacles.count; i++)
        require(arena, capture->obstacles.items[i].reason, "an obstacle has no reason");
    check_program(arena, capture);
    check_memory(arena, capture);
    check_launch(arena, capture);
}
