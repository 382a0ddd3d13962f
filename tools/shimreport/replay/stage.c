#include "shimreport/replay/stage.h"

static const size_t corner[3];

void stage_require(cl_int status, const char *call)
{
    if (status == CL_SUCCESS)
        return;
    probe_send("call", "%s", call);
    probe_send("status", "%d", status);
    probe_finish();
}

cl_image_desc image_description(const struct capture_memory *image)
{
    cl_mem_object_type type = (cl_mem_object_type)image->image_type;
    bool has_rows = type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
                    type == CL_MEM_OBJECT_IMAGE3D;
    return (cl_image_desc){
        .image_type = type,
        .image_width = image->region[0],
        .image_height = has_rows ? image->region[1] : 0,
        .image_depth = type == CL_MEM_OBJECT_IMAGE3D ? image->region[2] : 0,
        .image_array_size = type == CL_MEM_OBJECT_IMAGE1D_ARRAY   ? image->region[1]
                            : type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? image->region[2]
                                                                  : 0,
        .image_row_pitch = image->has_parent && has_rows ? image->row_pitch : 0,
    };
}

static cl_mem make_image(const struct stage *stage, const struct capture_memory *image)
{
    cl_image_format format = {(cl_channel_order)image->channel_order,
                              (cl_channel_type)image->channel_type};
    cl_image_desc shape = image_description(image);
    cl_int status = CL_SUCCESS;
    cl_mem made = NULL;
    shape.buffer = image->has_parent ? stage->objects[image->parent] : NULL;
    /* An OpenCL 1.1 driver has only the first two. */
    if (shape.image_type == CL_MEM_OBJECT_IMAGE2D && !shape.buffer)
        made = CL(clCreateImage2D)(stage->context, access_flags(image), &format, shape.image_width,
                                   shape.image_height, 0, NULL, &status);
    else if (shape.image_type == CL_MEM_OBJECT_IMAGE3D && shape.image_depth > 1)
        made = CL(clCreateImage3D)(stage->context, access_flags(image), &format, shape.image_width,
                                   shape.image_height, shape.image_depth, 0, 0, NULL, &status);
    else
        made =
            CL(clCreateImage)(stage->context, access_flags(image), &format, &shape, NULL, &status);
    stage_require(status, "clCreateImage");
    size_t element_size = 0;
    CL(clGetImageInfo)(made, CL_IMAGE_ELEMENT_SIZE, sizeof element_size, &element_size, NULL);
    stage_require(element_size == image->element_size ? CL_SUCCESS : CL_IMAGE_FORMAT_MISMATCH,
                  "clCreateImage");
    return made;
}

static cl_mem make_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_region region)
{
    cl_int status = CL_SUCCESS;
    cl_mem made =
        CL(clCreateSubBuffer)(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    stage_require(status, "clCreateSubBuffer");
    return made;
}

static bool has_svm(const struct stage *stage)
{
    cl_device_svm_capabilities abilities = 0;
    return CL(clGetDeviceInfo)(stage->device, CL_DEVICE_SVM_CAPABILITIES, sizeof abilities,
                               &abilities, NULL) == CL_SUCCESS &&
           abilities != 0;
}

static void make_memory(const struct stage *stage, size_t position)
{
    const struct capture_memory *memory = &stage->capture->memory.items[position];
    cl_int status = CL_SUCCESS;
    if (memory->kind == CAPTURE_IMAGE) {
        stage->objects[position] = make_image(stage, memory);
    } else if (memory->kind == CAPTURE_SUB_BUFFER) {
        stage->objects[position] =
            make_sub_buffer(stage->objects[memory->parent], access_flags(memory),
                            (cl_buffer_region){memory->origin, memory->size});
    } else if (memory->kind == CAPTURE_SVM_ALLOCATION && has_svm(stage)) {
        stage->svm[position] = CL(clSVMAlloc)(stage->context, CL_MEM_READ_WRITE, memory->size, 0);
        stage_require(stage->svm[position] ? CL_SUCCESS : CL_OUT_OF_RESOURCES, "clSVMAlloc");
    } else {
        stage->objects[position] =
            CL(clCreateBuffer)(stage->context, access_flags(memory), memory->size, NULL, &status);
        stage_require(status, "clCreateBuffer");
    }
}

static cl_int set_memory(const struct stage *stage, cl_uint index,
                         const struct capture_argument *argument)
{
    if (stage->svm[argument->memory])
        return CL(clSetKernelArgSVMPointer)(stage->kernel, index,
                                            stage->svm[argument->memory] + argument->offset);
    cl_mem object = stage->objects[argument->memory];
    size_t size = stage->capture->memory.items[argument->memory].size;
    if (argument->offset > 0)
        object = make_sub_buffer(object, 0,
                                 (cl_buffer_region){argument->offset, size - argument->offset});
    return CL(clSetKernelArg)(stage->kernel, index, sizeof(cl_mem), &object);
}

static cl_int set_sampler(const struct stage *stage, cl_uint index,
                          const struct capture_argument *argument)
{
    cl_int status = CL_SUCCESS;
    cl_sampler sampler =
        CL(clCreateSampler)(stage->context, (cl_bool)argument->normalized_coordinates,
                            (cl_addressing_mode)argument->addressing_mode,
                            (cl_filter_mode)argument->filter_mode, &status);
    stage_require(status, "clCreateSampler");
    return CL(clSetKernelArg)(stage->kernel, index, sizeof(cl_sampler), &sampler);
}

static void set_argument(const struct stage *stage, cl_uint index)
{
    const struct capture_argument *argument = &stage->capture->arguments.items[index];
    cl_int status = CL_SUCCESS;
    if (argument->kind == CAPTURE_VALUE)
        status =
            CL(clSetKernelArg)(stage->kernel, index, argument->value.size, argument->value.data);
    else if (argument->kind == CAPTURE_LOCAL)
        status = CL(clSetKernelArg)(stage->kernel, index, argument->size, NULL);
    else if (argument->kind == CAPTURE_MEMORY || argument->kind == CAPTURE_SVM_POINTER)
        status = set_memory(stage, index, argument);
    else if (argument->kind == CAPTURE_SAMPLER)
        status = set_sampler(stage, index, argument);
    /* A null buffer from a board with narrower pointers has the wrong size here. */
    if (argument->kind == CAPTURE_NULL || (status != CL_SUCCESS && argument->may_be_null))
        status = CL(clSetKernelArg)(stage->kernel, index, sizeof(cl_mem), &(cl_mem){NULL});
    stage_require(status, pool_printf(stage->pool, "clSetKernelArg for argument %u", index));
}

void stage_set_up(struct stage *stage)
{
    const struct capture *capture = stage->capture;
    stage->objects = pool_keep(stage->pool, g_new0(cl_mem, capture->memory.count + 1), g_free);
    stage->svm = pool_keep(stage->pool, g_new0(uint8_t *, capture->memory.count + 1), g_free);
    stage->pointers = saved_svm_pointers(stage->pool, capture);
    if (stage->pointers->len > 0 && (!has_svm(stage) || sizeof(void *) != sizeof(uint64_t)))
        stage_require(CL_INVALID_OPERATION, "64-bit SVM, which the pointers in its memory need,");
    GPtrArray *shared = pool_list(stage->pool);
    for (size_t i = 0; i < capture->memory.count; i++) {
        make_memory(stage, i);
        if (stage->svm[i])
            g_ptr_array_add(shared, stage->svm[i]);
    }
    for (cl_uint i = 0; i < capture->arguments.count; i++)
        set_argument(stage, i);
    if (stage->pointers->len > 0) /* a driver whose memory is the host's need not know this call */
        CL(clSetKernelExecInfo)
    (stage->kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, shared->len * sizeof(void *), shared->pdata);
}

static void copy_svm(const struct stage *stage, void *to, const void *from, size_t size)
{
    stage_require(CL(clEnqueueSVMMemcpy)(stage->queue, CL_TRUE, to, from, size, 0, NULL, NULL),
                  "clEnqueueSVMMemcpy");
}

static void write_svm(const struct stage *stage, size_t position)
{
    struct capture_bytes before = stage->capture->memory.items[position].before;
    g_autofree uint8_t *contents = memcpy(g_malloc(before.size), before.data, before.size);
    for (guint i = 0; i < stage->pointers->len; i++) {
        struct svm_pointer pointer = g_array_index(stage->pointers, struct svm_pointer, i);
        const uint8_t *here = stage->svm[pointer.target] + pointer.target_offset;
        if (pointer.memory == position)
            memcpy(contents + pointer.offset, &here, sizeof here);
    }
    copy_svm(stage, stage->svm[position], contents, before.size);
}

void stage_reset(const struct stage *stage)
{
    for (size_t i = 0; i < stage->capture->memory.count; i++) {
        const struct capture_memory *memory = &stage->capture->memory.items[i];
        const size_t region[3] = {memory->region[0], memory->region[1], memory->region[2]};
        if (memory->has_parent)
            continue;
        if (stage->svm[i])
            write_svm(stage, i);
        else if (memory->kind == CAPTURE_IMAGE)
            stage_require(CL(clEnqueueWriteImage)(stage->queue, stage->objects[i], CL_TRUE, corner,
                                                  region, 0, 0, memory->before.data, 0, NULL, NULL),
                          "clEnqueueWriteImage");
        else
            stage_require(CL(clEnqueueWriteBuffer)(stage->queue, stage->objects[i], CL_TRUE, 0,
                                                   memory->size, memory->before.data, 0, NULL,
                                                   NULL),
                          "clEnqueueWriteBuffer");
    }
}

/* The kernel may have stored pointers of its own, so every word is looked at. */
static void restore_addresses(const struct stage *stage, uint8_t *contents, size_t size)
{
    uint64_t word = 0;
    for (size_t offset = 0; offset + sizeof word <= size; offset += sizeof word) {
        memcpy(&word, contents + offset, sizeof word);
        for (size_t i = 0; i < stage->capture->memory.count; i++) {
            const struct capture_memory *target = &stage->capture->memory.items[i];
            uint64_t inside = word - (uintptr_t)stage->svm[i];
            if (stage->svm[i] && inside < target->size)
                memcpy(contents + offset, &(uint64_t){target->address + inside}, sizeof word);
        }
    }
}

void stage_read(const struct stage *stage, size_t position, uint8_t *contents)
{
    const struct capture_memory *memory = &stage->capture->memory.items[position];
    const size_t region[3] = {memory->region[0], memory->region[1], memory->region[2]};
    if (stage->svm[position]) {
        copy_svm(stage, contents, stage->svm[position], memory->size);
        restore_addresses(stage, contents, sizeof(void *) == sizeof(uint64_t) ? memory->size : 0);
    } else if (memory->kind == CAPTURE_IMAGE) {
        stage_require(CL(clEnqueueReadImage)(stage->queue, stage->objects[position], CL_TRUE,
                                             corner, region, 0, 0, contents, 0, NULL, NULL),
                      "clEnqueueReadImage");
    } else {
        stage_require(CL(clEnqueueReadBuffer)(stage->queue, stage->objects[position], CL_TRUE, 0,
                                              memory->size, contents, 0, NULL, NULL),
                      "clEnqueueReadBuffer");
    }
}
