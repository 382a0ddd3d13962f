/*
 * The trace file, shared by the shim and the tools. docs/trace-format.md describes it.
 *
 * A header is followed by records that never move. Each record starts with the fields that identify
 * it, which never change, and may end with counters that are updated in place. All fields are
 * little-endian, of fixed width and naturally aligned, so the layout is the same on every machine.
 */
#pragma once

#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "gpushim reads and writes traces in place, which needs a little-endian machine"
#endif

#define TRACE_MAGIC "GPUSHIM\032"
/* What stands for a text, and for a repair's sizes, once different ones have been merged. */
#define TRACE_MERGED_TEXT "(merged)"
#define TRACE_VARIOUS_SIZES UINT64_MAX
/* How shimreport run tells the shim its number. */
#define TRACE_RUN_VARIABLE "SHIMREPORT_RUN"
/*
 * The run's roll: a file to which each process appends the absolute path of its trace and a NUL. If
 * it could write none, the name that it tried follows TRACE_ROLL_FAILED.
 */
#define TRACE_ROLL_VARIABLE "SHIMREPORT_ROLL"
#define TRACE_ROLL_FAILED "!"

/* The subject of a failure that an in-order queue would cure. */
#define TRACE_OUT_OF_ORDER_QUEUE "an out-of-order queue"

enum {
    TRACE_VERSION = 1,
    TRACE_CHUNK_SIZE = 64 * 1024,       /* a multiple of every page size in use */
    TRACE_RUN_PID_MASK = (1 << 22) - 1, /* these bits of `run` are the pid of shimreport run */
    TRACE_MAX_FRAMES = 64,
    TRACE_MAX_TEXT = 16000,
    TRACE_MAX_CLUES = 8,
    TRACE_MAX_SAMPLES = 256,
    TRACE_MAX_SPANS = 48,
    TRACE_CALLS_PER_BLOCK = 2000,
};

/* The file offset of a record. 0 refers to nothing. */
typedef uint32_t trace_ref;

enum trace_flag {
    TRACE_EXITED = 1,       /* the process ran its exit handlers */
    TRACE_FULL = 2,         /* the file could not grow, so later records are missing */
    TRACE_MERGED = 4,       /* the limit on stacks was reached; later ones share the empty stack */
    TRACE_MISSED_CALLS = 8, /* a signal or a fork made the shim pass calls through unseen */
    TRACE_NO_STATUS = 16,   /* its exit handlers could not learn the status, as happens with musl */
    TRACE_ONLY_LAYER = 32,  /* the shim was an OpenCL layer, and was not preloaded */
};

struct trace_header {
    char magic[8];
    uint32_t version;
    uint32_t first; /* offset of the first record */
    uint32_t end;   /* offset just past the last finished record */
    uint32_t flags;
    uint32_t pid;
    trace_ref program;
    trace_ref command;
    trace_ref host;
    uint32_t stack_count;
    uint32_t run;            /* the number of its shimreport run, or 0 */
    uint64_t process_id;     /* tells apart processes with one pid; survives exec */
    uint64_t started_unix_s; /* the first GPU call; other times are nanoseconds since */
    uint64_t last_work_ns;   /* the last time that something was made, launched or copied */
    uint64_t peak_bytes;
    uint64_t peak_ns;
};

enum trace_type {
    TRACE_PADDING = 1,
    TRACE_TEXT,
    TRACE_MODULE,
    TRACE_STACK,
    TRACE_SITE,
    TRACE_UNFREED,
    TRACE_FAILURE,
    TRACE_MISUSE,
    TRACE_BUILD,
    TRACE_DEVICE,
    TRACE_KERNEL,
    TRACE_REPAIR,
    TRACE_TIMELINE,
    TRACE_COUNTER,
    TRACE_CALL_LOG,
    TRACE_CHECKSUM,
    TRACE_CODE,
    TRACE_THREAD,
    TRACE_ENDING,
    TRACE_ANSWER,
    TRACE_INFLUENCE,
    TRACE_RETRY,
    TRACE_LIMIT,
    TRACE_UNFOLLOWED,
    TRACE_DIAGNOSIS,
    TRACE_OVERSIZE,
    TRACE_CLOCKS,
    TRACE_HISTORY,
    TRACE_SUSPECT,
    TRACE_BUILD_TIMES,
    TRACE_CONTAINMENT,
    TRACE_CONTAINED,
    TRACE_TYPE_COUNT /* not a type; new ones go before it */
};

struct trace_record {
    uint16_t type;
    uint16_t size; /* of the whole record; a multiple of 8 */
    trace_ref ref; /* its own offset */
};

/* X(constant, name for scripts, one, many) */
#define TRACE_KINDS(X)                                                             \
    X(BUFFER, "buffer", "buffer", "buffers")                                       \
    X(IMAGE, "image", "image", "images")                                           \
    X(PIPE, "pipe", "pipe", "pipes")                                               \
    X(SVM, "svm", "SVM allocation", "SVM allocations")                             \
    X(MAPPING, "mapping", "mapping", "mappings")                                   \
    X(EVENT, "event", "event", "events")                                           \
    X(KERNEL, "kernel", "kernel", "kernels")                                       \
    X(PROGRAM, "program", "program", "programs")                                   \
    X(SAMPLER, "sampler", "sampler", "samplers")                                   \
    X(QUEUE, "queue", "queue", "queues")                                           \
    X(CONTEXT, "context", "context", "contexts")                                   \
    X(SUB_DEVICE, "sub-device", "sub-device", "sub-devices")                       \
    X(DEVICE, "device", "device allocation", "device allocations")                 \
    X(HOST, "host", "pinned allocation", "pinned allocations")                     \
    X(MANAGED, "managed", "managed allocation", "managed allocations")             \
    X(REGISTERED, "registered", "registered range", "registered ranges")           \
    X(ARRAY, "array", "array", "arrays")                                           \
    X(VIRTUAL, "virtual", "virtual allocation", "virtual allocations")             \
    X(RESERVATION, "reservation", "address reservation", "address reservations")   \
    X(POOL, "pool", "memory pool", "memory pools")                                 \
    X(STREAM, "stream", "stream", "streams")                                       \
    X(MODULE, "module", "module", "modules")                                       \
    X(COMMAND_BUFFER, "command-buffer", "command buffer", "command buffers")       \
    X(SEMAPHORE, "semaphore", "semaphore", "semaphores")                           \
    X(ACCELERATOR, "accelerator", "accelerator", "accelerators")                   \
    X(IPC, "ipc", "IPC mapping", "IPC mappings")                                   \
    X(GRAPH, "graph", "graph", "graphs")                                           \
    X(GRAPH_EXEC, "graph-exec", "executable graph", "executable graphs")           \
    X(TEXTURE, "texture", "texture object", "texture objects")                     \
    X(SURFACE, "surface", "surface object", "surface objects")                     \
    X(EXTERNAL, "external", "external memory object", "external memory objects")   \
    X(IMPORTED, "imported", "imported allocation", "imported allocations")         \
    X(GREEN_CONTEXT, "green-context", "green context", "green contexts")           \
    X(GRAPHICS, "graphics", "graphics registration", "graphics registrations")     \
    X(EGL_STREAM, "egl-stream", "EGL stream connection", "EGL stream connections") \
    X(EGL_FRAME, "egl-frame", "EGL frame", "EGL frames")                           \
    X(LINKER, "linker", "linker state", "linker states")

enum trace_kind {
#define X(constant, ...) KIND_##constant,
    TRACE_KINDS(X)
#undef X
    KIND_COUNT
};

/* The word for `count` objects of a kind below KIND_COUNT. */
static inline const char *trace_kind_name(uint32_t kind, uint64_t count)
{
#define X(constant, id, one, many) {one, many},
    static const char *const names[][2] = {TRACE_KINDS(X)};
#undef X
    return names[kind][count != 1];
}

static inline const char *trace_kind_id(uint32_t kind)
{
#define X(constant, id, ...) id,
    static const char *const ids[] = {TRACE_KINDS(X)};
#undef X
    return ids[kind];
}

/* An API function. Both strings are padded with NULs. */
struct trace_call {
    char api[8];
    char name[48];
};

/* Padded with at least one NUL. A Python function is its file, a NUL and its name. */
struct trace_text {
    struct trace_record head;
    char bytes[];
};

struct trace_module {
    struct trace_record head;
    trace_ref path;
    uint32_t build_id_size;
    uint8_t build_id[32];
    uint64_t file_size; /* these two identify a file that has no build id */
    uint64_t modified_unix_s;
};

enum trace_frame_kind {
    FRAME_NATIVE,    /* `owner` is a module; `position` a link-time address inside the call */
    FRAME_PYTHON,    /* `owner` is a function's text; `position` a line */
    FRAME_GENERATED, /* code outside any module; `position` is a run-time address */
};

struct trace_frame {
    uint32_t kind;
    trace_ref owner;
    uint64_t position;
};

/* Innermost frame first; the record's size gives their number. No frames: past the site limit. */
struct trace_stack {
    struct trace_record head;
    struct trace_frame frames[];
};

/* The objects of one kind that one call, on one stack, made or retained. */
struct trace_site {
    struct trace_record head;
    struct trace_call call;
    uint32_t kind;
    trace_ref stack;
    trace_ref origin; /* for a retain, the site that made the object */
    uint16_t is_retain;
    uint16_t device; /* a CUDA or HIP device's number plus 1; otherwise 0 */

    uint64_t made;       /* references ever taken here */
    uint64_t references; /* those not yet released */
    uint64_t objects;    /* an object and its bytes count at its oldest remaining reference */
    uint64_t bytes;
    uint64_t most_references;
    uint64_t first_ns;
    uint64_t most_references_ns;
    /* The site's share of the peak: `bytes_at_peak` if `peak_seen` is the header's peak, else
     * `bytes`. */
    uint64_t peak_seen;
    uint64_t bytes_at_peak;
};

/* Memory that the program has released and the driver has not freed. */
struct trace_unfreed {
    struct trace_record head;
    trace_ref site;
    trace_ref holder; /* the site of an object that still refers to it, if one is known */

    uint64_t count;
    uint64_t bytes;
};

/* The bits of GPUSHIM_CONTAIN, in the order of its values. */
enum trace_containment_kind {
    CONTAIN_EVENTS = 1,
    CONTAIN_BUFFERS = 2,
};

/* What containment is asked for, or what keeps it off. A trace may have one of each. */
struct trace_containment {
    struct trace_record head;
    uint32_t kinds;
    trace_ref obstacle; /* the name of a function that the shim does not wrap, or the next */
};

/* The obstacle when a loader has taken the shim as a layer. */
#define TRACE_LAYER_OBSTACLE "OPENCL_LAYERS"

/* Why an object is not contained: X(constant, name for scripts, words) */
#define TRACE_EXEMPTIONS(X)                                                             \
    X(IN_USE, "in-use", "in use by a command that has not finished")                    \
    X(FAILED, "failed", "from a command that failed")                                   \
    X(MAPPED, "mapped", "mapped")                                                       \
    X(ARGUMENT, "argument", "still set as a kernel's argument")                         \
    X(VIEWED, "parent", "the parent of a sub-buffer or an image")                       \
    X(HOST_MEMORY, "host-memory", "over host memory")                                   \
    X(SHARED, "shared", "shared with another device, an extension or a command buffer") \
    X(CALLBACK, "callback", "watched by a destructor callback")                         \
    X(NO_ROOM, "no-room", "without room on the disk, or within GPUSHIM_CONTAIN_SIZE")   \
    X(UNREADABLE, "unreadable", "not readable from the device")                         \
    X(IN_CALLBACK, "in-callback", "due to go in a callback, where the shim may not wait")

enum trace_exemption {
    NOT_EXEMPT,
#define X(constant, ...) EXEMPT_##constant,
    TRACE_EXEMPTIONS(X)
#undef X
    EXEMPTION_COUNT,
    TRACE_MAX_EXEMPTIONS = 15
};

/* What containment has done with the objects that one site made. They still count as held. */
struct trace_contained {
    struct trace_record head;
    trace_ref site;
    uint32_t unused;

    uint64_t objects; /* those that are contained now */
    uint64_t bytes;
    uint64_t times; /* that one has been contained */
    uint64_t late_uses;
    uint64_t left_alone[TRACE_MAX_EXEMPTIONS];
    uint64_t disk_bytes; /* the most that all of the process's buffers can take on disk, or 0 */
};

_Static_assert(sizeof(struct trace_containment) == 16 && sizeof(struct trace_contained) == 176,
               "the layout is the same on every machine");

struct trace_failure {
    struct trace_record head;
    struct trace_call call;
    int32_t code;
    trace_ref code_name;
    trace_ref stack;
    trace_ref subject; /* such as the kernel's name */

    trace_ref detail; /* such as the first build log */
    trace_ref facts;  /* "name=value" lines, such as the device's capability */
    uint64_t first_ns;
    uint64_t count;
};

enum trace_lateness {
    NOT_LATE,
    LATE,       /* it is the failure of a launch that the driver had accepted */
    LATE_AGAIN, /* and an earlier failure has already reported that */
};

/* Why the first call of a failure's record failed, in whole sentences. Any text may be missing. */
struct trace_diagnosis {
    struct trace_record head;
    trace_ref failure;
    trace_ref cause;
    trace_ref advice;
    uint32_t lateness;
    struct {
        trace_ref text;
        trace_ref stack;
    } clues[TRACE_MAX_CLUES];
};

/* For the kernel and its excess. */
#define TRACE_OVERSIZE_TITLE "%s may not have run: it %s, and yet the driver accepted it"

/* The launches of one kernel, from one stack, that the driver took although they broke a limit. */
struct trace_oversize {
    struct trace_record head;
    trace_ref kernel;
    trace_ref stack;
    trace_ref excess; /* such as "asks for groups of 64, but the kernel allows 32" */
    trace_ref advice;

    uint64_t count;
};

_Static_assert(sizeof(struct trace_diagnosis) == 88 && sizeof(struct trace_oversize) == 32,
               "the layout is the same on every machine");

/* An OpenCL launch that broke no limit, and was in flight when its queue failed. */
struct trace_suspect {
    struct trace_record head;
    trace_ref kernel;
    trace_ref stack;

    uint64_t groups; /* the most that one had; its work-items, if the driver chose the groups */
};

_Static_assert(sizeof(struct trace_suspect) == 24, "the layout is the same on every machine");

enum trace_misuse_kind {
    MISUSE_DOUBLE_RELEASE,
    MISUSE_USE_AFTER_RELEASE,
};

struct trace_misuse {
    struct trace_record head;
    struct trace_call call;
    uint32_t kind;
    trace_ref stack;
    trace_ref site; /* where the object came from */
    uint32_t unused;

    uint64_t count;
};

/* Compilations of one source with one set of options, from one stack. */
struct trace_build {
    struct trace_record head;
    struct trace_call call;
    uint64_t source_hash; /* 0 if the source is not known */
    trace_ref stack;
    trace_ref options;

    uint64_t count;
    uint64_t failures;
};

/* The time that one program has cost, with one set of options, built from one stack. */
struct trace_build_times {
    struct trace_record head;
    uint64_t code_hash; /* of its source or its binary; 0 if neither is known */
    trace_ref stack;
    trace_ref options;

    trace_ref kernel;           /* the first that was made of it */
    trace_ref why_not_cached;   /* although the build cache is on */
    uint32_t cache_would_serve; /* the cache is off, and the program takes no binary itself */
    uint32_t unused;
    uint64_t builds;
    uint64_t cached_builds; /* those of `builds` that came from the cache */
    uint64_t build_ns;
    uint64_t fold_ns;
    uint64_t repair_ns; /* analysing it, and building its variants */
};

_Static_assert(sizeof(struct trace_build_times) == 80, "the layout is the same on every machine");

struct trace_device {
    struct trace_record head;
    trace_ref name;
    trace_ref vendor;
    trace_ref driver;
    uint32_t is_cpu;
    uint64_t memory_bytes;
    uint64_t max_work_group;
};

struct trace_kernel {
    struct trace_record head;
    trace_ref name;
    uint32_t thread_shard; /* threads count in records of their own, which readers add up */

    uint64_t launches; /* those that the driver took, repaired or not */
    uint64_t timed_launches;
    uint64_t device_ns;
    uint64_t spacing[5]; /* keeps the next shard's counters off this cache line */
};

/* In a problem, before the number of parts. It comes first if the groups broke no limit. */
#define TRACE_SPLIT_PROBLEM "a rule splits it into "

/* What became of the launches of one kernel at one size that the driver would not take. */
struct trace_repair {
    struct trace_record head;
    trace_ref kernel;
    trace_ref device;   /* its name */
    trace_ref strategy; /* nothing if the launch was not repaired */
    trace_ref problem;  /* the limit that was broken */
    trace_ref reason;   /* why there was no repair, or why the repair is unproven */
    trace_ref advice;
    uint64_t fingerprint;  /* of the source; 0 if that is unknown */
    uint64_t limit;        /* the largest group that the kernel is allowed */
    uint64_t requested[3]; /* 0 in unused dimensions */

    uint64_t used[3];
    uint64_t count;
};

struct trace_sample {
    uint64_t time_ns;
    uint64_t objects;
    uint64_t bytes;
    uint64_t resident_bytes;
};

/* When it fills, every other sample is dropped. Readers skip samples that go back in time. */
struct trace_timeline {
    struct trace_record head;

    uint32_t count;
    uint32_t times_thinned;
    struct trace_sample samples[TRACE_MAX_SAMPLES];
};

/* With the header's `last_work_ns`, these say how far the run has come. */
struct trace_clocks {
    struct trace_record head;

    uint64_t calls; /* that make, retain, launch or copy something */
    uint64_t jobs;  /* launches, and objects that are made after memory was released */
};

/* A reading of the three clocks. */
struct trace_moment {
    float seconds;
    float calls;
    float jobs;
};

/* The references that a site held from one of its changes to its last take before the next span. */
struct trace_span {
    struct trace_moment first;
    struct trace_moment last;
    uint32_t low; /* the fewest and the most just after it took one; `high` is 0 if it took none */
    uint32_t high;
    uint32_t held; /* at the end */
};

/* When it fills, two spans are merged. Readers skip spans that go back in time. */
struct trace_history {
    struct trace_record head;
    trace_ref site;

    uint16_t is_busy; /* the writer's lock */
    uint16_t count;
    uint64_t references; /* these three are the site's, just after its last take */
    uint64_t objects;
    uint64_t bytes;
    struct trace_span spans[TRACE_MAX_SPANS];
};

_Static_assert(sizeof(struct trace_clocks) == 24 && sizeof(struct trace_history) == 1768,
               "the layout is the same on every machine");

enum trace_counter_kind {
    COUNTER_TO_DEVICE, /* bytes */
    COUNTER_TO_HOST,
    COUNTER_BUILDING, /* nanoseconds */
    COUNTER_WAITING,
    COUNTER_SPILLED, /* bytes, by each workaround */
    COUNTER_PITCHED,
    COUNTER_ROW_COPIES,
    COUNTER_KINDS,
};

struct trace_counter {
    struct trace_record head;
    uint32_t kind;
    uint32_t unused;

    uint64_t count;
    uint64_t amount;
};

struct trace_call_entry {
    uint64_t start_ns;
    uint64_t duration_ns;
    trace_ref name; /* 0 while the entry is unused, or being written */
    trace_ref subject;
    int32_t status;
    uint32_t thread;
};

/* One block of the ring of calls. */
struct trace_call_log {
    struct trace_record head;
    uint32_t number;
    uint32_t unused;

    struct trace_call_entry entries[TRACE_CALLS_PER_BLOCK];
};

/* The data that a copy moved, or that a launch left in one of its buffers. */
struct trace_checksum {
    struct trace_record head;
    uint32_t number;
    uint32_t argument;
    trace_ref call;
    trace_ref kernel;
    trace_ref stack;
    uint32_t unused;
    uint64_t bytes;
    uint64_t checksum;
};

/* A piece of the preprocessed source of a kernel that needs folding, on a machine without the tool.
 * With no kernel, it is of a program that GPUSHIM_KEEP_SOURCES has kept. */
struct trace_code {
    struct trace_record head;
    uint64_t identity;
    uint64_t fingerprint;
    trace_ref kernel;
    trace_ref standard; /* its -cl-std option */
    trace_ref text;
    uint32_t part;
};

/* The GPU call that a thread is inside, or that it made last. All but `number` changes. */
struct trace_thread {
    struct trace_record head;
    uint32_t number;

    uint32_t owner; /* the kernel's id of the thread; 0 once that has ended */
    uint32_t is_inside;
    uint32_t frame_count;
    uint64_t entered_ns; /* by CLOCK_MONOTONIC_COARSE, so that a reader can tell how long ago */
    struct trace_call call;
    struct trace_frame frames[TRACE_MAX_FRAMES];
};

enum trace_ending_kind {
    ENDING_UNKNOWN,
    ENDING_EXIT,        /* `number` is its exit status */
    ENDING_NO_HANDLERS, /* the same, but it ran no exit handlers */
    ENDING_SIGNAL,      /* `number` is the signal */
    ENDING_EXEC,
};

/* How the process ended. It writes this itself where it can; otherwise shimreport run does. */
struct trace_ending {
    struct trace_record head;

    uint32_t kind;
    uint32_t number;
    trace_ref thread; /* the one that exited, if that was inside a call */
    uint32_t unused;
    uint64_t
        started_ns; /* by CLOCK_MONOTONIC; it orders the traces from before and after an exec */
};

enum trace_answer_kind {
    ANSWER_PLATFORMS,    /* `told` is 1 if there were any; `subject` is OCL_ICD_VENDORS */
    ANSWER_DEVICES,      /* the same; `subject` is the type that was asked for */
    ANSWER_DEVICE_LIMIT, /* `name` is the query */
    ANSWER_KERNEL_LIMIT, /* the same; `subject` is the kernel */
    ANSWER_NO_FUNCTION,  /* a lookup of `name` failed */
    ANSWER_VERSION,      /* the device `subject` has the version `name`. The shim asks this */
    ANSWER_LACKED, /* the driver lacks `name`; `told` is a trace_lack, then 1 if it can be emulated
                    */
    ANSWER_NO_LIBRARY,     /* the program opened `name`, and the machine has only `subject` */
    ANSWER_UNSEEN_LIBRARY, /* the shim is only a layer, and cannot see calls to `name` */
    ANSWER_KINDS,
};

/* What became of a function that the driver lacks. */
enum trace_lack {
    LACK_EMULATED,
    LACK_FAILED,      /* the call got an error */
    LACK_NOT_OFFERED, /* its library has no such symbol, and no rule offers one */
};

struct trace_answer {
    struct trace_record head;
    uint32_t kind;
    trace_ref name;
    trace_ref subject;
    trace_ref cause;    /* the influence that changed it, if any did */
    uint64_t told[3];   /* 0 in unused dimensions */
    uint64_t stated[3]; /* the driver's own answer, if there is a cause */
};

/* A setting, or one key of a rule, that changed the run. */
struct trace_influence {
    struct trace_record head;
    trace_ref name;  /* of the variable or the rule */
    trace_ref value; /* for a rule, "key = value" */
    trace_ref file;  /* nothing for a setting */
    uint32_t line;
    trace_ref rule; /* its whole text; nothing for a setting or a built-in rule */
    uint32_t unused;
};

/* How often a failure was followed by the same sort of call, which succeeded. */
struct trace_retry {
    struct trace_record head;
    trace_ref failure;
    uint32_t is_substitute; /* an allocation got less, another sort, or was put elsewhere */

    uint64_t count;
};

_Static_assert(sizeof(struct trace_thread) == 1112 && sizeof(struct trace_ending) == 32 &&
                   sizeof(struct trace_answer) == 72 && sizeof(struct trace_influence) == 32 &&
                   sizeof(struct trace_retry) == 24,
               "the layout is the same on every machine");

enum trace_limit_outcome {
    LIMIT_MERGED_RECORDS,
    LIMIT_MERGED_TEXTS,
    LIMIT_DROPPED_RECORDS,
};

/* One type of record has reached its limit. */
struct trace_limit {
    struct trace_record head;
    uint32_t type;
    uint32_t outcome;
    uint64_t most; /* records, or bytes of text */
};

/* Calls, from one stack, to a function whose effects the shim does not know. */
struct trace_unfollowed {
    struct trace_record head;
    struct trace_call call;
    trace_ref stack;
    uint32_t unused;

    uint64_t count;
};

_Static_assert(sizeof(struct trace_code) == 40 && sizeof(struct trace_header) == 88 &&
                   sizeof(struct trace_module) == 64 && sizeof(struct trace_frame) == 16 &&
                   sizeof(struct trace_site) == 152 && sizeof(struct trace_unfreed) == 32 &&
                   sizeof(struct trace_failure) == 104 && sizeof(struct trace_misuse) == 88 &&
                   sizeof(struct trace_build) == 96 && sizeof(struct trace_device) == 40 &&
                   sizeof(struct trace_kernel) == 80 && sizeof(struct trace_counter) == 32 &&
                   sizeof(struct trace_call_log) == 64016 && sizeof(struct trace_checksum) == 48 &&
                   sizeof(struct trace_repair) == 104 && sizeof(struct trace_timeline) == 8208,
               "the layout of a released format cannot change");
