/* Finds the kernels of a program that need folding, runs the tool on each, and saves its answer. */
#include "shimreport/commands/fold_job.h"

#include "base/spawn.h"
#include "clc/behaviour.h"
#include "clc/declarations.h"
#include "clc/excerpts.h"
#include "clc/preprocess.h"
#include "formats/fold.h"
#include "shimreport/commands/commands.h"
#include "shimreport/render/terminal.h"

struct request {
    const char *kernel;
    const char *code;
    const char *standard;
    unsigned long long identity;
    const char *condition; /* a line for its rule, or "" */
    const char *file;      /* that the user named, or NULL */
};

static bool is_new(struct fold_job *job, const char *text)
{
    return g_hash_table_add(job->done, g_strdup(text));
}

/* The same kernel may come in several forms, which mostly have the same fault. */
static void report_problem(struct fold_job *job, const char *file, const char *kernel,
                           const char *problem)
{
    g_autofree char *line = g_strdup_printf("%s%s%s: %.*s", file ? file : "", file ? ": " : "",
                                            kernel, (int)strcspn(problem, "\n"), problem);
    if (is_new(job, line))
        print_error("%s", line);
}

static bool save(const char *folder, const char *stem, const char *suffix, const char *contents)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_strconcat(folder, "/", stem, suffix, NULL);
    g_mkdir_with_parents(folder, 0777);
    if (!g_file_set_contents(path, contents, -1, &error))
        print_error("%s", error->message);
    return !error;
}

/* Each gets a rule file of its own, so that folding more into the folder only adds to it. */
static void save_with_rule(struct fold_job *job, const struct request *request, const char *stem,
                           const char *folded)
{
    const char *kernel = request->kernel;
    g_autofree char *contents = g_strdup_printf(FOLD_HEADING "%s", request->identity, folded);
    g_autofree char *rule = g_strdup_printf("[folded %s]\nkernel = %s\n%sfolded = %s.cl\n", kernel,
                                            kernel, request->condition, stem);
    if (save(job->folder, stem, ".cl", contents) && save(job->folder, stem, ".rules", rule)) {
        g_autofree char *line = g_strdup_printf("folded %s", kernel);
        if (is_new(job, line))
            puts(line);
        job->written++;
    } else {
        job->has_failed = true;
    }
}

static void fold_kernel(struct fold_job *job, const struct request *request)
{
    const char *kernel = request->kernel;
    g_autofree char *stem = g_strdup_printf("%s-%016llx", kernel, request->identity);
    job->found++;
    if (!is_new(job, stem))
        return;
    if (!g_regex_match_simple("^[A-Za-z_]\\w{0,199}\\z", kernel, 0, 0)) {
        report_problem(job, request->file, kernel, "a file cannot be named after this kernel");
        job->has_failed = true;
        return;
    }
    SCOPED_TEXT(answer);
    spawn_and_wait((const char *[]){job->tool, kernel, request->standard, NULL}, request->code,
                   FOLD_SECONDS_EACH, &answer);
    const char *folded = text_string(&answer);
    if (g_str_has_suffix(folded, FOLD_ENDING)) {
        save_with_rule(job, request, stem, folded);
        return;
    }
    report_problem(job, request->file, kernel, *folded ? folded : FOLD_TOOL " failed");
    /* A driver has compiled what is in a trace, but a file may lack one of its options. */
    job->has_failed |= !starts_with(folded, FOLD_DECLINED) ||
                       (request->file && starts_with(folded, FOLD_DECLINED FOLD_UNREADABLE));
}

void fold_refused_kernel(struct fold_job *job, const struct unfolded *kernel)
{
    g_autofree char *condition =
        g_strdup_printf("source = %016llx\n", (unsigned long long)kernel->fingerprint);
    fold_kernel(job, &(struct request){kernel->name, kernel->code->str, kernel->standard,
                                       kernel->identity, .condition = condition});
}

struct program_work {
    struct arena arena;   /* for the whole program */
    struct arena scratch; /* for one kernel */
    struct fold_job *job;
    struct request request;
    struct program_behaviour *behaviour;
    struct excerpts *excerpts;
};

static bool defines_kernel(const struct declaration *declaration)
{
    if (declaration->kind != DECLARES_FUNCTION)
        return false;
    for (size_t at = 0; !tokens_have(declaration->tokens, at, declaration->names.items[0]); at++) {
        if (word_is_among(tokens_text(declaration->tokens, at), " kernel __kernel "))
            return true;
    }
    return false;
}

static void fold_if_it_cooperates(void *context)
{
    struct program_work *work = context;
    struct arena *arena = &work->scratch;
    struct request request = work->request;
    struct behaviour behaviour = behaviour_of(arena, work->behaviour, request.kernel);
    if (behaviour.dependence == DEPENDENCE_UNKNOWN)
        arena_fail(arena, "%s", behaviour.evidence);
    if (behaviour.dependence != DEPENDS_ON_PEERS)
        return;
    request.code = excerpt_for(arena, work->excerpts, request.kernel);
    request.identity = fold_identity(request.kernel, excerpt_without_lines(arena, request.code));
    fold_kernel(work->job, &request);
}

static void fold_each_kernel(void *context)
{
    struct program_work *work = context;
    struct arena *arena = &work->arena;
    struct tokens code = preprocessed_tokens(arena, work->request.code);
    struct declarations declarations = declarations_of(arena, code);
    work->behaviour = program_behaviour_of(arena, arena, code);
    work->excerpts = excerpts_of(arena, arena, code);
    for (size_t i = 0; i < declarations.count; i++) {
        if (!defines_kernel(&declarations.items[i]))
            continue;
        work->request.kernel = declarations.items[i].names.items[0];
        if (!arena_try(&work->scratch, fold_if_it_cooperates, work)) {
            g_autofree char *problem = g_strconcat(FOLD_DECLINED, work->scratch.problem, NULL);
            report_problem(work->job, work->request.file, work->request.kernel, problem);
            work->job->found++;
        }
        arena_free(&work->scratch);
    }
}

void fold_program(struct fold_job *job, const char *code, const char *standard, const char *file)
{
    struct program_work work = {
        .job = job, .request = {.code = code, .standard = standard, .condition = "", .file = file}};
    if (!arena_try(&work.arena, fold_each_kernel, &work)) {
        report_problem(job, NULL, file ? file : "a program in the trace", work.arena.problem);
        job->has_failed |= file != NULL;
    }
    arena_free(&work.arena);
}
