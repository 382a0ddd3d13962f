#include "opencl/features/capture_launch.h"

#include "opencl/features/capture_arguments.h"
#include "opencl/features/capture_program.h"

static bool has_valid_dimensions(const struct launch *launch)
{
    return launch->dimensions >= 1 && launch->dimensions <= DIMENSIONS;
}

static void copy_sizes(uint64_t to[DIMENSIONS], const struct launch *launch, const size_t *from)
{
    for (cl_uint i = 0; from && has_valid_dimensions(launch) && i < launch->dimensions; i++)
        to[i] = from[i];
}

uint64_t capture_kind_of(const struct launch *launch, cl_device_id device)
{
    const struct kernel *kernel = launch->kernel;
    uint64_t sizes[3][DIMENSIONS] = {0};
    copy_sizes(sizes[0], launch, launch->offset);
    copy_sizes(sizes[1], launch, launch->global);
    copy_sizes(sizes[2], launch, launch->local);
    uint64_t build = capture_hash_build(kernel->program, build_set_find(kernel->builds, device));
    return hash_bytes(hash_string(hash_mix(build, (uintptr_t)device), kernel->name), sizes,
                      sizeof sizes);
}

static void describe_launch(struct capture_draft *draft, const struct launch *launch)
{
#define ASK(type, name) \
    ASK_NUMBER(draft->call, clGetKernelWorkGroupInfo, type, launch->handle, draft->device, name)
    struct capture_launch *made = arena_alloc(&draft->arena, sizeof *made);
    *made = (struct capture_launch){
        .kernel = launch->kernel->name,
        .dimensions = launch->dimensions,
        .has_offset = launch->offset != NULL,
        .has_local = launch->local != NULL,
        .queue_properties =
            ASK_NUMBER(draft->call, clGetCommandQueueInfo, cl_command_queue_properties,
                       launch->queue, CL_QUEUE_PROPERTIES),
        .max_group = ASK(size_t, CL_KERNEL_WORK_GROUP_SIZE),
        .preferred_multiple = ASK(size_t, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
        .local_memory = ASK(cl_ulong, CL_KERNEL_LOCAL_MEM_SIZE),
        .private_memory = ASK(cl_ulong, CL_KERNEL_PRIVATE_MEM_SIZE),
    };
#undef ASK
    copy_sizes(made->offset, launch, launch->offset);
    copy_sizes(made->global, launch, launch->global);
    copy_sizes(made->local, launch, launch->local);
    size_t required[DIMENSIONS] = {0};
    device_required_size(draft->call, draft->device, launch->handle, required);
    for (size_t i = 0; i < DIMENSIONS; i++)
        made->required[i] = required[i];
    draft->model.launch = made;
    if (!has_valid_dimensions(launch))
        draft_obstacle(draft, "it has %u dimensions", (unsigned)launch->dimensions);
}

static bool may_be_opencl_c_2(const char *options)
{
    return options && (strstr(options, "-cl-std=CL2") || strstr(options, "-cl-std=CL3") ||
                       strstr(options, "-cl-std=CLC++"));
}

/* From OpenCL C 2.0 on, they keep their values from one launch to the next. */
static bool has_global_variables(struct capture_draft *draft, cl_kernel kernel)
{
    bool may_have = false;
    for (size_t i = 0; i < draft->model.units.count; i++) {
        const struct capture_unit *unit = &draft->model.units.items[i];
        may_have |= !unit->text || may_be_opencl_c_2(unit->options);
    }
    /* The driver's own answer is the program that has the code, which may be a substitute. */
    cl_program code =
        may_have ? ASK_NUMBER(draft->call, clGetKernelInfo, cl_program, kernel, CL_KERNEL_PROGRAM)
                 : NULL;
    return code && ASK_NUMBER(draft->call, clGetProgramBuildInfo, size_t, code, draft->device,
                              CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) > 0;
}

void draft_launch(struct capture_draft *draft, const struct launch *launch)
{
    struct program *program = launch->kernel->program;
    struct build *build = build_set_find(launch->kernel->builds, draft->device);
    draft_device(draft);
    describe_launch(draft, launch);
    draft_program(draft, program, build);
    draft_arguments(draft, launch);
    if (has_global_variables(draft, launch->handle))
        draft_obstacle(draft, "its program has global variables, which cannot be read");
    if (!program || !build)
        return;
    draft->model.launch->fingerprint = program_fingerprint(program);
    if (!program_has_build(program, draft->device, build))
        draft_obstacle(draft, "its program was built again after its kernel was made");
}

void capture_add_repair(struct capture_output *output, const struct launch *launch,
                        const struct repaired_launch *repair)
{
    const struct decision *decision = repair->decision;
    const struct variant *variant = decision->variant;
    struct capture_repair made = {
        .strategy = decision->strategy,
        .problem = decision->problem,
        .is_forced = decision->reason != NULL,
        .limit = decision->limit,
        .parts = decision->key.parts,
        .text = variant ? text_string(&variant->source) : NULL,
        .options = variant ? text_string(&variant->options) : NULL,
    };
    copy_sizes(made.global, launch, repair->global);
    copy_sizes(made.local, launch, repair->local);
    copy_sizes(made.planned_local, launch, decision->local);
    output->has_failed |= variant && (variant->source.failed || variant->options.failed);
    capture_output_add(output, CAPTURE_RECORD_REPAIR, &made);
}
