#include "stack/pc_cache.h"

#include "base/files.h"
#include "base/hash.h"
#include "runtime/host.h"
#include "runtime/symbols.h"
#include "runtime/trace_writer.h"
#include "stack/cursor.h"
#include "stack/python.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    SETS = 256,
    WAYS = 2
};

struct pc_cache {
    struct pc_info sets[SETS][WAYS];
};

struct pc_cache *pc_cache_new(void)
{
    return calloc(1, sizeof(struct pc_cache));
}

/* For the executable, or a library loaded by a relative name. The answer is kept in the trace. */
static const char *real_name(const struct module *module)
{
    static PER_THREAD struct {
        uintptr_t start;
        unsigned epoch;
        trace_ref name;
    } last;
    if (last.start != module->start || last.epoch != modules_epoch) {
        SCOPED_TEXT(path);
        last.start = module->start;
        last.epoch = modules_epoch;
        file_mapped_at(&path, module->start);
        last.name = trace_text_of(TRACE_MODULE, path.length > 0 ? path.data : module->path);
    }
    return trace_text_at(last.name);
}

static trace_ref record_module(const struct module *module)
{
    struct trace_module model = {TRACE_HEAD(TRACE_MODULE, trace_module)};
    const char *name = module->path[0] == '/' ? module->path : real_name(module);
    model.path = trace_text_of(TRACE_MODULE, name);
    model.build_id_size = (uint32_t)module_build_id(module, model.build_id, sizeof model.build_id);
    struct stat status;
    if (model.build_id_size == 0 && stat(name, &status) == 0) {
        model.file_size = (uint64_t)status.st_size;
        model.modified_unix_s = (uint64_t)status.st_mtime;
    }
    return ((struct trace_record *)trace_intern(&model.head, sizeof model, NULL))->ref;
}

/* A plugin may have a loader linked into it, and is still the program's. So the name counts. */
static bool is_forwarder(const struct module *module)
{
    return starts_with(base_name(module->path), "libOpenCL") ||
           (module->position > 0 && module_symbol(module, "clGetLayerInfo").address);
}

static enum pc_role role_of(const struct module *module, uintptr_t address, trace_ref record)
{
    if (module->start == module_self()->start)
        return PC_SHIM;
    if (is_forwarder(module))
        return PC_FORWARDER;
    struct symbol evaluator = python_evaluator(module);
    if (!evaluator.address || !record)
        return PC_ORDINARY;
    if (address - (uintptr_t)evaluator.address < evaluator.size)
        return PC_EVALUATOR;
    /* A program with the interpreter linked into it has frames of its own in that module. */
    const char *path = trace_text_at(((struct trace_module *)trace_at(record))->path);
    return strstr(base_name(path), "python") ? PC_INTERPRETER : PC_ORDINARY;
}

static struct pc_info analyse(uintptr_t address)
{
    struct module module;
    if (!module_at(address, &module))
        return (struct pc_info){.address = address,
                                .frame = {FRAME_GENERATED, 0, address},
                                .step = step_at(NULL, address)};
    trace_ref record = module.start == module_self()->start ? 0 : record_module(&module);
    return (struct pc_info){
        .address = address,
        .frame = {FRAME_NATIVE, record, address - module.bias},
        .step = step_at(&module, address),
        .role = role_of(&module, address, record),
    };
}

RARE static const struct pc_info *add(struct pc_info *set, uintptr_t address)
{
    SCOPED_UNINTERRUPTED;
    memmove(set + 1, set, (WAYS - 1) * sizeof *set);
    set[0] = analyse(address);
    return &set[0];
}

const struct pc_info *pc_cache_find(struct pc_cache *cache, uintptr_t address)
{
    struct pc_info *set = cache->sets[hash_mix(0, address) % SETS];
    for (size_t way = 0; way < WAYS; way++) {
        if (set[way].address == address)
            return &set[way];
    }
    return add(set, address);
}
