/*
 * A capture: one kernel launch or one failed build, with all that is needed to run it again.
 * This is the model that the shim fills in and the tools read. capture_file.h has the layout on
 * disk, and docs/capture-format.md describes both.
 *
 * Every number is 64 bits wide. What a file leaves out reads as 0, or as a NULL text.
 */
#pragma once

#include "base/arena.h"

struct capture_bytes {
    const unsigned char *data; /* NULL if absent */
    uint64_t size;
};

enum capture_cause {
    CAPTURED_FOR_REPAIR = 1,
    CAPTURED_FOR_FAILURE = 2, /* also in case of one: see struct capture_outcome */
    CAPTURED_FOR_NAME = 4,
};

struct capture_origin {
    uint64_t run;    /* capture_run_id() of the trace */
    uint64_t number; /* rises through the run */
    uint64_t causes; /* of enum capture_cause */
    uint64_t pointer_size;
    const char *call; /* such as clEnqueueNDRangeKernel or clBuildProgram */
    const char *program;
    const char *shim_version;
};

/* The driver's own answers, whatever the program was told. */
struct capture_device {
    const char *name;
    const char *vendor;
    const char *version;
    const char *driver_version;
    const char *language_version;
    const char *profile;
    const char *extensions;
    const char *platform;
    const char *platform_version;
    uint64_t type;
    uint64_t address_bits;
    uint64_t is_little_endian;
    uint64_t compute_units;
    uint64_t max_group;
    uint64_t max_items[3];
    uint64_t global_memory;
    uint64_t local_memory;
    uint64_t constant_memory;
    uint64_t max_allocation;
    uint64_t base_alignment_bits;
    uint64_t has_images;
    uint64_t single_fp_config;
    uint64_t double_fp_config;
};

/* One program object. It has a `text`, a `binary` or an `il`; a binary may have a text too. */
struct capture_unit {
    const char *text;    /* to compile: the source with every header copied in, as they were */
    const char *source;  /* as the driver was given it, if that differs from `text` */
    const char *options; /* for `text`; NULL in a unit that was only linked */
    struct capture_bytes binary;
    struct capture_bytes il;
    const char *binary_options; /* those that the binary or IL was built with */
};

/* For people, and for naming lines. Its unit's `text` already has it. */
struct capture_header {
    uint64_t unit;
    const char *path;
    const char *text;
};

/* The units are each compiled, and then linked. Without this, the only unit is built. */
struct capture_link {
    const char *options;
};

/* As the program asked for it. Sizes are 0 in unused dimensions, and in arrays that were NULL. */
struct capture_launch {
    const char *kernel;
    uint64_t fingerprint; /* of the source, as rules name it; 0 if unknown */
    uint64_t dimensions;  /* 1 to 3, unless the capture has an obstacle */
    uint64_t offset[3];
    uint64_t global[3];
    uint64_t local[3];
    uint64_t has_offset;
    uint64_t has_local;
    uint64_t queue_properties;

    /* The driver's answers about the kernel. */
    uint64_t max_group;
    uint64_t required[3];
    uint64_t preferred_multiple;
    uint64_t local_memory;
    uint64_t private_memory;
};

/* What ran in place of the launch, with the same name, dimensions, offset and arguments. */
struct capture_repair {
    const char *strategy;
    const char *problem; /* the limit that the launch broke */
    uint64_t is_forced;
    uint64_t limit;
    const char *text; /* with `options`, the program that was built; NULL for the program's own */
    const char *options;
    uint64_t global[3];
    uint64_t local[3];
    uint64_t planned_local[3]; /* as the trace has it; `local` may be fitted to the global size */
    uint64_t parts;            /* it ran as cut_of() cuts it for this number; 0 if it ran whole */
};

enum capture_memory_kind {
    CAPTURE_BUFFER = 1,
    CAPTURE_SUB_BUFFER,
    CAPTURE_IMAGE,
    CAPTURE_SVM_ALLOCATION,
};

/*
 * Only memory without a parent has contents. A parent is earlier in the list than its views. Of a
 * buffer that the launch reaches only through sub-buffers, just the part from the first to the last
 * of them is kept, and their origins count from there.
 */
struct capture_memory {
    uint64_t kind;
    uint64_t flags; /* cl_mem_flags, as the driver reports them */
    uint64_t size;  /* of an image without a parent, that of its pixels with no gaps */
    uint64_t has_parent;
    uint64_t parent;  /* its position in the list */
    uint64_t origin;  /* of a sub-buffer */
    uint64_t address; /* of an SVM allocation */

    uint64_t image_type; /* cl_mem_object_type */
    uint64_t channel_order;
    uint64_t channel_type;
    uint64_t element_size;
    uint64_t region[3]; /* as clEnqueueReadImage() takes it: layers are the last dimension used */
    uint64_t row_pitch; /* on the device; these two shape only the contents of a parent buffer */
    uint64_t slice_pitch;

    struct capture_bytes before; /* `size` bytes each, if present */
    struct capture_bytes after;
};

enum capture_argument_kind {
    CAPTURE_UNSET, /* the program never set it */
    CAPTURE_VALUE,
    CAPTURE_LOCAL,
    CAPTURE_NULL,   /* a null buffer or SVM pointer */
    CAPTURE_MEMORY, /* a buffer, sub-buffer or image */
    CAPTURE_SVM_POINTER,
    CAPTURE_SAMPLER,
    CAPTURE_OPAQUE, /* such as a pipe; the capture then has an obstacle */
};

struct capture_argument {
    uint64_t kind;
    struct capture_bytes value;
    uint64_t size;   /* of local memory */
    uint64_t memory; /* a position in the list; arguments that alias have the same one */
    uint64_t offset; /* of an SVM pointer in its allocation */
    /*
     * A null buffer is set in the same way as zeros, or local memory, of the size of a pointer.
     * This says that the driver could not tell which it was. The kernel's parameter decides.
     */
    uint64_t may_be_null;
    uint64_t normalized_coordinates;
    uint64_t addressing_mode;
    uint64_t filter_mode;
};

/* Why the capture cannot be run, such as "the launch waits for a user event". */
struct capture_obstacle {
    const char *reason;
};

/* If a launch has none, the process ended during it. */
struct capture_outcome {
    int64_t status;           /* what the call returned */
    int64_t late_status;      /* the error that its event ended with, or 0 */
    const char *log;          /* of a build */
    const char *why_no_after; /* for a launch that the driver took */
};

#define CAPTURE_LIST(type) \
    struct {               \
        type *items;       \
        size_t count;      \
    }

struct capture {
    struct capture_origin *origin; /* never NULL, and neither is the device */
    struct capture_device *device;
    CAPTURE_LIST(struct capture_unit) units;
    CAPTURE_LIST(struct capture_header) headers;
    struct capture_link *link;
    struct capture_launch *launch; /* NULL for a failed build */
    struct capture_repair *repair;
    CAPTURE_LIST(struct capture_memory) memory;
    CAPTURE_LIST(struct capture_argument) arguments;
    CAPTURE_LIST(struct capture_obstacle) obstacles;
    struct capture_outcome *outcome;
};

/*
 * Reads a whole file, or fails the arena with a reason that completes "FILE: ". The model points
 * into `data`. Positions, ranges and sizes in it have been checked against each other. If it has no
 * obstacle, it has a unit, and all memory without a parent has a `before`. Either all of that
 * memory has an `after`, or none has. Its texts are the user's, and may hold any byte but NUL.
 */
struct capture *capture_read(struct arena *arena, const void *data, size_t size);
