#include "formats/fatbin.h"

#include <stdio.h>
#include <stdlib.h>

#define CONTAINER_MAGIC 0xBA55ED50U
#define WRAPPER_MAGIC 0x466243B1U

enum {
    FLAG_DEBUG = 0x2,
    FLAG_SUFFIX_A = 0x100000,
    FLAG_SUFFIX_F = 0x200000,
};

struct container {
    uint32_t magic;
    uint16_t version;
    uint16_t header_size;
    uint64_t size;
};

struct entry {
    uint16_t kind;
    uint16_t version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unknown[3];
    uint32_t capability;
    uint64_t name;
    uint64_t flags;
};

static const char *visit_entries(const char *bytes, size_t size, size_t container,
                                 gpu_code_visitor *visit, void *context)
{
    for (size_t at = 0; at < size;) {
        struct entry entry;
        if (size - at < sizeof entry)
            return "an entry is cut off";
        memcpy(&entry, bytes + at, sizeof entry);
        if (entry.header_size < sizeof entry || entry.header_size > size - at ||
            entry.size > size - at - entry.header_size)
            return "an entry's size is impossible";
        struct gpu_code code = {entry.kind, entry.capability, .is_debug = entry.flags & FLAG_DEBUG,
                                .size = entry.size, .container = container};
        if (entry.flags & (FLAG_SUFFIX_A | FLAG_SUFFIX_F))
            code.suffix = entry.flags & FLAG_SUFFIX_A ? 'a' : 'f';
        if (code.kind == CODE_PTX || code.kind == CODE_CUBIN || code.kind == CODE_LTO)
            visit(&code, context);
        at += entry.header_size + (size_t)entry.size;
    }
    return NULL;
}

const char *fatbin_visit(const void *bytes, size_t size, gpu_code_visitor *visit, void *context)
{
    const char *start = bytes;
    size_t count = 0;
    for (size_t at = 0; at < size;) {
        struct container container;
        if (start[at] == 0) { /* the linker's padding */
            at++;
            continue;
        }
        if (size - at < sizeof container)
            return "a container is cut off";
        memcpy(&container, start + at, sizeof container);
        if (container.magic != CONTAINER_MAGIC)
            return "a container does not start where it should";
        if (container.header_size < sizeof container || container.header_size > size - at ||
            container.size > size - at - container.header_size)
            return "a container is cut off";
        const char *problem = visit_entries(start + at + container.header_size,
                                            (size_t)container.size, ++count, visit, context);
        if (problem)
            return problem;
        at += container.header_size + (size_t)container.size;
    }
    return NULL;
}

void gpu_image_visit(const void *image, gpu_code_visitor *visit, void *context)
{
    struct container container;
    memcpy(&container, image, sizeof container);
    if (container.magic == WRAPPER_MAGIC) {
        memcpy(&image, (const char *)image + 8, sizeof image);
        memcpy(&container, image, sizeof container);
    }
    struct gpu_code code;
    const char *target = container.magic == CONTAINER_MAGIC ? NULL : strstr(image, ".target sm_");
    if (container.magic == CONTAINER_MAGIC)
        fatbin_visit(image, container.header_size + (size_t)container.size, visit, context);
    if (target && gpu_code_parse(target + strlen(".target "), &code)) {
        code.kind = CODE_PTX;
        visit(&code, context);
    }
}

static const char *prefix_of(enum gpu_code_kind kind)
{
    if (kind == CODE_LTO)
        return "lto_";
    return kind == CODE_PTX ? "compute_" : "sm_";
}

const char *gpu_code_name(const struct gpu_code *code, char name[GPU_CODE_NAME])
{
    snprintf(name, GPU_CODE_NAME, "%s%u%.1s", prefix_of(code->kind), code->capability,
             &code->suffix);
    return name;
}

bool gpu_code_parse(const char *name, struct gpu_code *code)
{
    static const enum gpu_code_kind kinds[] = {CODE_PTX, CODE_CUBIN, CODE_LTO};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        char *end;
        if (!starts_with(name, prefix_of(kinds[i])))
            continue;
        *code = (struct gpu_code){kinds[i], .capability = (unsigned)strtoul(
                                                name + strlen(prefix_of(kinds[i])), &end, 10)};
        if (*end == 'a' || *end == 'f')
            code->suffix = *end;
        return code->capability > 0;
    }
    return false;
}

bool gpu_is_tegra(unsigned capability)
{
    /* K1, X1, X2, Xavier, Orin, and Thor, which was 10.1 before CUDA 13. */
    static const unsigned tegras[] = {32, 53, 62, 72, 87, 101, 110};
    for (size_t i = 0; i < COUNT_OF(tegras); i++) {
        if (tegras[i] == capability)
            return true;
    }
    return false;
}

bool gpu_code_runs_on(const struct gpu_code *code, unsigned capability)
{
    if (code->kind == CODE_LTO || capability < code->capability)
        return false;
    if (code->kind == CODE_PTX && !code->suffix)
        return true;
    /* Only desktop parts run the machine code of earlier ones in their family. */
    if (code->suffix == 'a' || gpu_is_tegra(code->capability) || gpu_is_tegra(capability))
        return capability == code->capability;
    return capability / 10 == code->capability / 10;
}
