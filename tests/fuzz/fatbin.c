#include "formats/fatbin.h"
#include "fuzz/fuzz.h"

static void visit(const struct gpu_code *code, void *runnable)
{
    char name[GPU_CODE_NAME];
    gpu_code_name(code, name);
    *(size_t *)runnable += gpu_code_runs_on(code, 86);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fatbin_visit(data, size, visit, &(size_t){0});
    return 0;
}
