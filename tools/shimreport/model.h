/* One or more traces, as every view sees them. read/ fills it in, analyse/ judges it, render/ shows
 * it. */
#pragma once

#include "common/pool.h"
#include "formats/growth.h"
#include "formats/ownership.h"
#include "formats/trace.h"
#include "shimreport/verification.h"

#include <stdbool.h>

/* What is unknown is NULL or 0. */
struct frame {
    enum trace_frame_kind kind;
    const char *function;
    const char *file;
    unsigned line;
    const char *module;
    uint64_t address; /* in the module, where there is one */
    bool is_inlined;
    enum ownership owner;
};

/* Innermost frame first. Equal stacks are one object. */
struct stack {
    size_t count;
    size_t lead;       /* the frame to name; see lead.h */
    const char *place; /* set where the lead alone would not tell it from another row */
    struct frame frames[];
};

static inline bool frame_is_users(const struct frame *frame)
{
    return frame->owner == OWNED_BY_USER;
}

enum process_state {
    PROCESS_EXITED,
    PROCESS_RUNNING,
    PROCESS_STOPPED_SHORT, /* by a signal, _exit() or exec() */
};

/* The GPU call that a thread is inside, or that it made last. */
struct thread_call {
    const char *call;
    const struct stack *stack;
    uint32_t thread;
    bool is_inside;
    bool has_exited; /* the process, from inside this call */
    uint64_t entered_ns;
    double seconds; /* for how long a running process has been inside it */
};

/* What the operating system counted as a running process's trace was read. */
struct kernel_memory {
    const char *source; /* the driver, such as "amdgpu"; NULL if there is no count */
    uint64_t bytes;
    uint64_t cma_bytes; /* these two are the whole machine's */
    uint64_t cma_used_bytes;
};

struct process {
    const char *path;
    const char *program;
    const char *command;
    const char *host;
    uint32_t pid;
    uint64_t process_id; /* as in the trace's header */
    enum process_state state;
    enum trace_ending_kind ending;
    unsigned ending_number;  /* its exit status or signal */
    GPtrArray *thread_calls; /* the latest first */
    unsigned work_signs;     /* see formats/work.h */
    const char *gap;         /* why its trace is not whole, if it is not */
    bool has_lost_records;   /* rather than merged them */
    uint64_t started_unix_s;
    double seconds;      /* from its first GPU call to its last work */
    uint64_t work_calls; /* as in struct trace_clocks; 0 in older traces */
    uint64_t work_jobs;
    uint64_t peak_bytes;
    double peak_seconds;
    uint64_t objects;
    uint64_t bytes;
    uint64_t launches;
    uint64_t failures;
    uint64_t unfreed_bytes;     /* released by the program, and not yet freed by the driver */
    uint64_t contained_objects; /* those of `objects` that the driver no longer has */
    uint64_t contained_bytes;   /* those of `bytes` that are on disk */
    uint64_t disk_bytes;        /* the most that can be, or 0 if that is not known */
    struct kernel_memory kernel;
    const struct trace_sample *samples;
    size_t sample_count;
    GPtrArray *calls;     /* the log, oldest first */
    GPtrArray *checksums; /* in order */
};

struct logged_call {
    const char *name;
    const char *subject;
    int32_t status;
    uint32_t thread;
    uint64_t start_ns;
    uint64_t duration_ns;
};

/* The data that a copy moved, or that a launch left in one of its buffers. */
struct checksum {
    const char *call;
    const char *kernel;
    uint32_t argument;
    const struct stack *stack;
    uint64_t bytes;
    uint64_t checksum;
};

struct device {
    const char *name;
    const char *vendor;
    const char *driver;
    bool is_cpu;
    uint64_t memory_bytes;
    uint64_t max_work_group;
};

enum growth {
    GROWTH_ONCE,
    GROWTH_STEADY,
    GROWTH_CACHE,
};

/* The references that one site held over time, in one process. */
struct history {
    const struct site *site;
    const struct process *process;
    struct trace_span spans[TRACE_MAX_SPANS];
    size_t count;
    struct trace_moment end;
    double objects_each; /* for each reference */
    double bytes_each;

    struct growth_verdict verdict;
};

/* What containment did with one site's objects; see struct trace_contained. */
struct contained {
    uint64_t objects;
    uint64_t bytes;
    uint64_t times;
    uint64_t late_uses;
    uint64_t left_alone[EXEMPTION_COUNT];
};

/* The objects of one kind that one call, on one stack, made or retained. */
struct site {
    const char *api;
    enum trace_kind kind;
    const char *call;
    const struct stack *stack;
    int device; /* a CUDA or HIP device's number, or -1 */
    bool is_retain;
    const struct site *maker; /* for a retain, the site that made the object */
    uint64_t made;
    uint64_t references;
    uint64_t objects;
    uint64_t bytes;
    uint64_t bytes_at_peak;
    struct contained contained;

    uint64_t most_references;
    double rising_seconds; /* from its first object until it held the most */
    double level_seconds;  /* from then until the process's last work */
    unsigned process_count;
    const struct process *last_process;
    uint64_t references_at_bare_exit; /* those of processes that left by _exit(0) */
    bool is_before_exit;              /* in some process that did not run its exit handlers */
    GPtrArray *histories;             /* NULL if it has none */

    enum growth growth;
    bool was_freed_late;    /* it grew, and the figures are those from before it was freed */
    bool is_workers_table;  /* made once by a Python worker, which has no teardown to free it */
    bool is_outside_window; /* it gained nothing in the window */
    bool is_opencv_pool;    /* it grew, and OpenCV's pool has its buffers */
    double per_second;      /* with the next, 0 unless it grows for long enough to tell */
    double bytes_per_second;
    const char *suppressed_by;
    struct finding *finding; /* that lists it as a leak */
};

/* Memory that the program released and the driver has not freed. */
struct unfreed {
    const struct site *site;
    const struct site *holder; /* NULL if unknown */
    uint64_t count;
    uint64_t bytes;
};

/* Why a call failed, in the shim's words; see struct trace_diagnosis. */
struct diagnosed {
    const char *cause;
    const char *advice;
    enum trace_lateness lateness;
    GPtrArray *clues; /* evidence */
};

/* A kernel that was in flight when its queue failed; see struct trace_suspect. */
struct suspect {
    const char *kernel;
    const struct stack *stack;
    uint64_t groups;
};

/* Launches that the driver took, although they broke one of its limits. */
struct oversize {
    const char *kernel;
    const struct stack *stack;
    const char *excess;
    const char *advice;
    uint64_t count;
};

struct error {
    const char *api;
    const char *call;
    int32_t code;
    const char *name;
    const char *subject;
    const char *detail;
    const struct stack *stack;
    uint64_t count;
    double first_seconds;
    const struct process *process; /* the first that had it */
    const char *facts;             /* "name=value" lines */
    const char *code_file;         /* for a missing kernel image, with the code that it holds */
    GArray *codes;
    const struct diagnosed *diagnosis; /* NULL if the shim made none */
    uint64_t retried;    /* of `count`, those that the same sort of call followed with success */
    bool has_substitute; /* one of those did not get just what was refused */

    const struct error *follows; /* the failure that this one is only a result of */
    bool is_recovered; /* the program retried it with success, and nothing follows from it */
    const char *explanation;
    const char *advice;
    const char *suppressed_by;
};

struct misuse {
    enum trace_misuse_kind kind;
    const char *call;
    const struct stack *stack;
    const struct site *site; /* where the object was made; NULL if unknown */
    uint64_t count;
};

/* Calls, from one stack, to a function whose effects the shim does not know. */
struct unfollowed {
    const char *call;
    const struct stack *stack;
    uint64_t count;
};

/* Compilations of one source, with one set of options, from one stack. */
struct build {
    const char *call;
    const struct stack *stack;
    const char *options;
    uint64_t source_hash; /* 0 if the source is not known */
    uint64_t count;       /* in the process that has the most */
    uint64_t failures;
};

/* The time that one OpenCL program has cost; see struct trace_build_times. */
struct program {
    const char *kernel;
    const struct stack *stack;
    const char *options;
    const char *why_not_cached;
    bool cache_would_serve;
    uint64_t builds;
    uint64_t cached_builds;
    double build_seconds;
    double fold_seconds;
    double repair_seconds;
};

/* The launches of one kernel, at one size, that the driver would not take. */
struct repair {
    const char *kernel;
    const char *device;
    const char *strategy; /* NULL if they were not repaired */
    const char *problem;
    const char *reason;
    const char *advice;
    uint64_t fingerprint;
    uint64_t limit;
    uint64_t requested[3];
    uint64_t used[3];
    uint64_t count;
    struct verification verification;
};

/* A kernel that a machine without gpushim-fold left for shimreport fold. */
struct unfolded {
    const char *name; /* NULL for a whole program that GPUSHIM_KEEP_SOURCES kept */
    const char *standard;
    uint64_t identity;
    uint64_t fingerprint;
    uint32_t parts;
    GString *code;
};

struct kernel {
    const char *name;
    uint64_t launches;
    uint64_t repaired;
    uint64_t refused;
    uint64_t timed_launches;
    double device_seconds;
};

struct counter {
    uint64_t count;
    uint64_t amount;
};

/* A setting, or one key of a rule, that changed the run. */
struct influence {
    const char *name;
    const char *value;
    const char *file; /* NULL for a setting */
    unsigned line;
    const char *rule; /* its whole text; NULL for a setting or a built-in rule */
};

/* What the program was told; see struct trace_answer. */
struct answer {
    enum trace_answer_kind kind;
    const char *name;
    const char *subject;
    const struct influence *cause;
    uint64_t told[3];
    uint64_t stated[3];
};

struct evidence {
    const char *text;
    const struct stack *stack; /* may be NULL */
    bool is_consequence;
};

/* Worst first. */
enum severity {
    SEVERITY_FAULT,
    SEVERITY_WASTE,
    SEVERITY_NOTE,
};

struct finding {
    const char *type;
    enum severity severity;
    const char *title;
    GPtrArray *evidence;
    const char *advice;
    bool is_error; /* --fail-on errors counts it, though no call may have failed */
};

struct kind_total {
    uint64_t made;
    uint64_t objects;
    uint64_t bytes;
    uint64_t suppressed;
    uint64_t bytes_freed_late; /* by growing sites, which a longer run would still hold */
};

/* The part of each process's time in which leaks are judged, in seconds. 0 is not chosen. */
struct window {
    double since;
    double until;
    double last;
};

/* Each list holds pointers to the struct of its name. */
struct report {
    struct pool *pool;
    GPtrArray *processes;
    GPtrArray *devices;
    GPtrArray *sites;
    GPtrArray *unfreed;
    GPtrArray *errors;
    GPtrArray *misuses;
    GPtrArray *unfollowed;
    GPtrArray *builds;
    GPtrArray *programs;
    GPtrArray *repairs;
    GPtrArray *oversizes;
    GPtrArray *suspects;
    GPtrArray *kernels;
    GPtrArray *unfolded;
    GPtrArray *answers;
    GPtrArray *influences;
    GPtrArray *warnings; /* strings: what the report cannot tell, and why */
    struct counter counters[COUNTER_KINDS];
    unsigned containment;             /* the trace_containment_kinds that were asked for */
    const char *containment_obstacle; /* what keeps it off, asked for or not */
    bool has_merged_sites;
    const char *partial_trace; /* the path of one that is cut, damaged, lost or could not grow */
    GPtrArray *parts;          /* a report for each process, where a view needs them; else NULL */
    struct window window;
    const char *window_problem; /* why the window cannot be judged */

    /* The analysis. The first two hold sites, and `errors` loses those that are suppressed. */
    GPtrArray *leaks;
    GPtrArray *suppressed_leaks;
    GPtrArray *suppressed_errors;
    GPtrArray *peak_holders;
    GPtrArray *findings;
    struct kind_total totals[KIND_COUNT];
    double
        cacheable_seconds; /* in builds that the build cache could keep; 0 unless that would pay */
};

struct report *report_new(void);
void report_free(struct report *report);
/* Adds a warning, unless it is there already. */
G_GNUC_PRINTF(2, 3) void report_warn(struct report *report, const char *format, ...);
/* Whether every process ran its exit handlers. */
bool report_is_complete(const struct report *report);

/* The process of `report` that is `process`, as another reading saw it; or NULL. */
const struct process *report_same_process(const struct report *report,
                                          const struct process *process);
/* The first place where this function made an object, or NULL. */
const struct site *report_site_of(const struct report *report, const char *call);

/* The memory that the driver has to keep for a process, as far as the shim knows. */
uint64_t process_held_bytes(const struct process *process);
/* The bytes a second that a site adds to its device. 0 while containment keeps up with it. */
double site_growth_on_device(const struct report *report, const struct site *site);
/* The site itself, unless it is a retain. Containment keeps its accounts there. */
const struct site *site_maker(const struct site *site);
/* For a retain, where the object was made. Otherwise NULL. */
const struct stack *site_origin(const struct site *site);
/* The memory of the smallest device. 0 if that is not known. */
uint64_t report_device_bytes(const struct report *report);
/* How long the smallest device has left at this rate of growth. 0 if that is not known. */
double report_seconds_until_full(const struct report *report, double bytes_per_second);

/* Whether objects of this kind take up a device's own memory. */
bool kind_is_on_device(enum trace_kind kind);
/* A CUDA or HIP code by today's numbers. 0 for OpenCL and NVRTC, whose codes mean other things. */
int error_gpu_code(const struct error *error);
/* The value of a fact about an error, or `otherwise`. */
long long error_fact(const struct error *error, const char *name, long long otherwise);
