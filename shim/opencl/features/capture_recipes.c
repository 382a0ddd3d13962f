#include "opencl/features/capture_recipes.h"

#include "base/files.h"
#include "base/hash.h"
#include "clc/includes.h"
#include "opencl/features/capture_request.h"
#include "stack/room.h"

/* Embedded headers are searched first, as if they were in a folder of this name. */
#define EMBEDDED "/(embedded)"

/* The arguments of whichever call made the program. */
struct making {
    struct recipe recipe; /* first, so that a header_reader can find the rest from its arena */
    cl_uint count;
    const cl_device_id *devices;
    const size_t *sizes;
    const unsigned char **binaries;
    const cl_program *inputs;
    const char *source;
    const char *options;
    const struct embedded_headers *headers;
};

static const char *keep_text(struct recipe *recipe, const char *text)
{
    if (!text)
        return NULL;
    recipe->hash = hash_string(recipe->hash, text);
    return arena_copy(&recipe->arena, text, strlen(text));
}

static struct capture_bytes keep_bytes(struct recipe *recipe, struct capture_bytes bytes)
{
    if (!bytes.data)
        return bytes;
    size_t size = (size_t)bytes.size;
    recipe->hash = hash_bytes(recipe->hash, bytes.data, size);
    bytes.data = memcpy(arena_alloc(&recipe->arena, size), bytes.data, size);
    return bytes;
}

static void keep_unit(struct recipe *recipe, struct recipe_unit given)
{
    struct recipe_unit kept = {.device = given.device};
    kept.unit = (struct capture_unit){
        .text = keep_text(recipe, given.unit.text),
        .source = keep_text(recipe, given.unit.source),
        .options = keep_text(recipe, given.unit.options),
        .binary = keep_bytes(recipe, given.unit.binary),
        .il = keep_bytes(recipe, given.unit.il),
    };
    for (size_t i = 0; i < given.headers.count; i++) {
        struct capture_header header = {.path = keep_text(recipe, given.headers.items[i].path),
                                        .text = keep_text(recipe, given.headers.items[i].text)};
        ARENA_PUSH(&recipe->arena, kept.headers, header);
    }
    ARENA_PUSH(&recipe->arena, recipe->units, kept);
}

static struct recipe *make(void (*fill)(void *context), struct making making)
{
    struct recipe *recipe = malloc(sizeof *recipe);
    if (!recipe)
        return NULL;
    bool is_whole = arena_try_with_room(&making.recipe.arena, fill, &making);
    *recipe = making.recipe;
    if (!is_whole)
        recipe->problem = recipe->arena.problem;
    return recipe;
}

void recipe_give(struct program *program, struct recipe *recipe)
{
    if (program) {
        recipe_free(program->recipe);
        program->recipe = recipe;
    } else {
        recipe_free(recipe);
    }
}

/* An IL is for no device in particular. */
static void fill_with_code(void *context)
{
    struct making *making = context;
    for (cl_uint i = 0; i < making->count; i++) {
        struct recipe_unit code = {.device = making->devices ? making->devices[i] : NULL};
        *(making->devices ? &code.unit.binary : &code.unit.il) =
            (struct capture_bytes){making->binaries[i], making->sizes[i]};
        keep_unit(&making->recipe, code);
    }
}

void recipe_keep_binaries(cl_program handle, cl_uint count, const cl_device_id *devices,
                          const size_t *sizes, const unsigned char **binaries)
{
    if (capture_is_set())
        recipe_give(
            program_find(handle),
            make(fill_with_code, (struct making){.count = count, devices, sizes, binaries}));
}

void recipe_keep_il(cl_program handle, const void *il, size_t size)
{
    recipe_keep_binaries(handle, 1, NULL, &size, &(const unsigned char *){il});
}

struct recipe_unit recipe_unit_of_tree(struct arena *arena, const struct source_tree *tree,
                                       const char *options)
{
    const char *source = tree->files.items[0]->text;
    struct recipe_unit made = {.unit = {.text = source, .options = options}};
    if (tree->files.count == 1)
        return made;
    made.unit.text = includes_flatten(arena, tree);
    made.unit.source = source;
    for (size_t i = 1; i < tree->files.count; i++) {
        const struct source_file *file = tree->files.items[i];
        if (file->text)
            ARENA_PUSH(arena, made.headers, ((struct capture_header){0, file->path, file->text}));
    }
    return made;
}

/* The program that stands for the header at `path`, or NULL. */
static const struct program *embedded_at(struct arena *arena, const char *path)
{
    const struct embedded_headers *headers = ((struct making *)(void *)arena)->headers;
    for (cl_uint i = 0; starts_with(path, EMBEDDED "/") && i < headers->count; i++) {
        if (headers->names[i] && strcmp(path + strlen(EMBEDDED "/"), headers->names[i]) == 0)
            return program_find(headers->programs[i]);
    }
    return NULL;
}

_Static_assert(offsetof(struct making, recipe.arena) == 0, "embedded_at() relies on it");

static bool find_header(struct arena *arena, const char *path, struct header_status *status)
{
    const struct program *embedded = embedded_at(arena, path);
    if (embedded)
        *status = (struct header_status){.file.inode = hash_string(0, path)};
    return embedded || headers_on_disk.find(arena, path, status);
}

static const char *read_header(struct arena *arena, const char *path)
{
    const struct program *embedded = embedded_at(arena, path);
    return embedded ? embedded->source : headers_on_disk.read(arena, path);
}

static void fill_with_source(void *context)
{
    static const struct header_reader reader = {.find = find_header, .read = read_header};
    struct making *making = context;
    struct arena *arena = &making->recipe.arena;
    struct recipe_unit unit = {.unit = {.text = making->source, .options = making->options}};
    if (source_may_include(making->source)) {
        struct text path = {0};
        file_absolute_path(&path, ".");
        const char *folder = arena_adopt(arena, &path);
        const char *options = arena_printf(arena, "-I" EMBEDDED " %s", making->options);
        unit = recipe_unit_of_tree(
            arena, source_tree_read(arena, making->source, options, folder, &reader),
            making->options);
    }
    keep_unit(&making->recipe, unit);
}

void recipe_keep_compiled(cl_program handle, const char *source, const char *options,
                          const struct embedded_headers *headers)
{
    bool has_lists = headers->count == 0 || (headers->programs && headers->names);
    struct program *program = capture_is_set() && has_lists ? program_find(handle) : NULL;
    if (program && program->source)
        recipe_give(program, make(fill_with_source,
                                  (struct making){.source = source ? source : program->source,
                                                  .options = options ? options : "",
                                                  .headers = headers}));
}

static void fill_with_inputs(void *context)
{
    struct making *making = context;
    struct recipe *recipe = &making->recipe;
    recipe->link_options = keep_text(recipe, making->options ? making->options : "");
    for (cl_uint i = 0; i < making->count; i++) {
        const struct program *program = program_find(making->inputs[i]);
        const struct recipe *input = program ? program->recipe : NULL;
        if (!input || input->problem)
            arena_fail(&recipe->arena, "%s", input ? input->problem : "a part of it is unknown");
        for (size_t j = 0; j < input->units.count; j++)
            keep_unit(recipe, input->units.items[j]);
    }
}

struct recipe *recipe_of_link(const char *options, cl_uint count, const cl_program *inputs)
{
    struct making making = {.count = count, .inputs = inputs, .options = options};
    return capture_is_set() && inputs ? make(fill_with_inputs, making) : NULL;
}
