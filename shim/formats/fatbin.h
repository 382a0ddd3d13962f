/* The GPU code in a fat binary, and which devices it runs on. The layout is unofficial, so every
 * bound is checked. */
#pragma once

#include "base/base.h"

enum gpu_code_kind {
    CODE_PTX = 1,
    CODE_CUBIN = 2,
    CODE_LTO = 8,
};

struct gpu_code {
    enum gpu_code_kind kind;
    unsigned capability; /* 75 for 7.5 */
    char suffix;         /* 'a' for that capability alone, 'f' for its family, or 0 */
    bool is_debug;
    uint64_t size;
    size_t container; /* counts from 1. Each holds the alternatives for one source file */
};

typedef void gpu_code_visitor(const struct gpu_code *code, void *context);

/* Visits each entry of the containers in `bytes`. Returns NULL, or what is wrong with them. */
const char *fatbin_visit(const void *bytes, size_t size, gpu_code_visitor *visit, void *context);
/* The same for what cuModuleLoadData() takes, whose size only its own contents give. */
void gpu_image_visit(const void *image, gpu_code_visitor *visit, void *context);

enum {
    GPU_CODE_NAME = 24
};

/* Writes "sm_90a", "compute_75" or "lto_80", and returns `name`. */
const char *gpu_code_name(const struct gpu_code *code, char name[GPU_CODE_NAME]);
/* The reverse. */
bool gpu_code_parse(const char *name, struct gpu_code *code);
/* Whether the capability is that of a Jetson's GPU. */
bool gpu_is_tegra(unsigned capability);
bool gpu_code_runs_on(const struct gpu_code *code, unsigned capability);
