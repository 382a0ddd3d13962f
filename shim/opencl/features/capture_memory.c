#include "opencl/features/capture_memory.h"

#include "ledger/allocations.h"

#define ASK(type, name) ASK_NUMBER(draft->call, clGetMemObjectInfo, type, handle, name)
#define ASK_IMAGE(type, name) ASK_NUMBER(draft->call, clGetImageInfo, type, handle, name)

static uint64_t add(struct capture_draft *draft, struct capture_memory memory, cl_mem handle)
{
    ARENA_PUSH(&draft->arena, draft->model.memory, memory);
    ARENA_PUSH(&draft->arena, draft->sources, ((struct memory_source){handle, UINT64_MAX, 0}));
    return draft->sources.count - 1;
}

static void reach(struct capture_draft *draft, uint64_t position, uint64_t start, uint64_t size)
{
    struct memory_source *source = &draft->sources.items[position];
    source->start = MIN(source->start, start);
    source->end = MAX(source->end, start + size);
}

static void describe_image(struct capture_draft *draft, cl_mem handle, struct capture_memory *image)
{
    cl_image_format format = {0};
    DRIVER(draft->call, clGetImageInfo)(handle, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
    image->channel_order = format.image_channel_order;
    image->channel_type = format.image_channel_data_type;
    image->element_size = ASK_IMAGE(size_t, CL_IMAGE_ELEMENT_SIZE);
    image->row_pitch = ASK_IMAGE(size_t, CL_IMAGE_ROW_PITCH);
    image->slice_pitch = ASK_IMAGE(size_t, CL_IMAGE_SLICE_PITCH);
    uint64_t type = image->image_type;
    image->region[0] = ASK_IMAGE(size_t, CL_IMAGE_WIDTH);
    image->region[1] = image->region[2] = 1;
    if (type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
        type == CL_MEM_OBJECT_IMAGE3D)
        image->region[1] = ASK_IMAGE(size_t, CL_IMAGE_HEIGHT);
    if (type == CL_MEM_OBJECT_IMAGE3D)
        image->region[2] = ASK_IMAGE(size_t, CL_IMAGE_DEPTH);
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        image->region[type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2] =
            ASK_IMAGE(size_t, CL_IMAGE_ARRAY_SIZE);
    image->size = image->element_size * image->region[0] * image->region[1] * image->region[2];
    if (image->size == 0)
        arena_fail(&draft->arena, "the driver does not tell the shape of an image");
    if (ASK_IMAGE(cl_uint, CL_IMAGE_NUM_MIP_LEVELS) > 1 ||
        ASK_IMAGE(cl_uint, CL_IMAGE_NUM_SAMPLES) > 1)
        draft_obstacle(draft, "an image has several levels or samples");
}

/* Adds an object and its parents, without saying that the launch reaches all of it. */
static uint64_t enter(struct capture_draft *draft, cl_mem handle)
{
    for (size_t i = 0; i < draft->sources.count; i++) {
        if (draft->sources.items[i].handle == handle)
            return i;
    }
    cl_mem_object_type type = ASK(cl_mem_object_type, CL_MEM_TYPE);
    cl_mem parent = ASK(cl_mem, CL_MEM_ASSOCIATED_MEMOBJECT);
    struct capture_memory memory = {CAPTURE_BUFFER, ASK(cl_mem_flags, CL_MEM_FLAGS),
                                    .size = ASK(size_t, CL_MEM_SIZE)};
    if (type != CL_MEM_OBJECT_BUFFER) {
        memory.kind = CAPTURE_IMAGE;
        memory.image_type = type;
        describe_image(draft, handle, &memory);
        parent = parent ? parent : ASK_IMAGE(cl_mem, CL_IMAGE_BUFFER);
        memory.parent = parent ? draft_memory(draft, parent) : 0;
    } else if (parent) {
        memory.kind = CAPTURE_SUB_BUFFER;
        memory.origin = ASK(size_t, CL_MEM_OFFSET);
        memory.parent = enter(draft, parent);
        reach(draft, memory.parent, memory.origin, memory.size);
    }
    memory.has_parent = parent != NULL;
    return add(draft, memory, handle);
}

uint64_t draft_memory(struct capture_draft *draft, cl_mem handle)
{
    uint64_t position = enter(draft, handle);
    reach(draft, position, 0, draft->model.memory.items[position].size);
    return position;
}

bool draft_svm(struct capture_draft *draft, uintptr_t pointer, uint64_t *position)
{
    struct allocation found;
    if (!ledger_allocation_at(pointer, KIND_SVM, &found))
        return false;
    for (*position = 0; *position < draft->model.memory.count; ++*position) {
        if (draft->model.memory.items[*position].address == found.address)
            return true;
    }
    struct capture_memory memory = {CAPTURE_SVM_ALLOCATION, CL_MEM_READ_WRITE, found.size,
                                    .address = found.address};
    reach(draft, add(draft, memory, NULL), 0, found.size);
    return true;
}

/* The address of the host's memory that holds it, or 0. */
static uint64_t host_address(struct capture_draft *draft, size_t position)
{
    const struct capture_memory *memory = &draft->model.memory.items[position];
    cl_mem handle = draft->sources.items[position].handle;
    if (!handle || memory->has_parent || !(memory->flags & CL_MEM_USE_HOST_PTR))
        return memory->address;
    return (uintptr_t)ASK(void *, CL_MEM_HOST_PTR) + draft->sources.items[position].start;
}

/* Each would be saved apart, and so would no longer see what is written to the other. */
static bool shares_host_memory(struct capture_draft *draft)
{
    const struct capture_memory *memory = draft->model.memory.items;
    for (size_t i = 0; i < draft->model.memory.count; i++) {
        uint64_t one = host_address(draft, i);
        for (size_t j = 0; one && j < i; j++) {
            uint64_t other = host_address(draft, j);
            if (other && one < other + memory[j].size && other < one + memory[i].size &&
                !(memory[i].flags & memory[j].flags & CL_MEM_READ_ONLY))
                return true;
        }
    }
    return false;
}

void draft_trim_memory(struct capture_draft *draft)
{
    for (size_t i = 0; i < draft->model.memory.count; i++) {
        struct capture_memory *memory = &draft->model.memory.items[i];
        if (memory->kind == CAPTURE_BUFFER)
            memory->size = draft->sources.items[i].end - draft->sources.items[i].start;
        if (memory->kind == CAPTURE_SUB_BUFFER)
            memory->origin -= draft->sources.items[memory->parent].start;
    }
    if (shares_host_memory(draft))
        draft_obstacle(draft, "two of its arguments were made over the same host memory");
}
