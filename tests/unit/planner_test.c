/* Which strategy the planner chooses, and what it says when there is none. */
#include "formats/fold.h"
#include "plan/planner.h"

#include <criterion/criterion.h>

#define K(body) "__kernel void k(__global int *o) { " body " }"
#define BLIND K("o[get_global_id(0)] = 1;")
#define IDS K("o[get_global_id(0)] = get_local_id(0);")
#define PEERS K("barrier(1);")
#define REBUILD_RULE "[r]\nkernel = k\nsource = 0000000000000001\ngroup-size = N\nkeep = groups\n"

static const struct device_identity device;
static struct sections rules;
static struct arena arena;
static struct analysis analysis;
static struct plan_context context;
static struct plan plan;
static const char *tool_answer;
static const char *probe_answer;

static struct fold_answer answer_fold(struct arena *unused, const char *kernel, const char *code,
                                      const char *standard)
{
    (void)unused, (void)kernel, (void)code, (void)standard;
    return (struct fold_answer){.text = tool_answer};
}

static const char *answer_probe(struct arena *unused, const char *probe, void *data)
{
    (void)unused, (void)probe, (void)data;
    return probe_answer;
}

static void ask_for(size_t global, size_t local)
{
    context.extent = extent_of(1, NULL, &global);
    context.ndrange = ndrange_of(1, NULL, &global, &local);
}

/* Groups of 1024, where 200 are allowed. */
static void set_up(void)
{
    tool_answer = FOLD_FORMAT FOLD_ENDING;
    context = (struct plan_context){
        &arena,
        .limits = {1024, 200, {1024, 1024, 1024}, {0}},
        .limit = 200,
        .user_limit = SIZE_MAX,
        .rules = &rules,
        .subject = {&device, .kernel = "k", .fingerprint = 1},
        .options = "",
        .compiler = {answer_probe, NULL},
        .fold = answer_fold,
        .analysis = &analysis,
    };
    ask_for(2048, 1024);
}

static void tear_down(void)
{
    arena_free(&arena);
    arena_free(&analysis.arena);
    arena_free(&rules.arena);
}

TestSuite(planner, .init = set_up, .fini = tear_down);

static void add_rules(const char *text)
{
    SCOPED_TEXT(problems);
    sections_parse(&rules, &rule_grammar, "test",
                   &(struct text){.data = (char *)text, .length = strlen(text)}, &problems);
    cr_assert_str_empty(text_string(&problems));
}

static void choose(void *unused)
{
    (void)unused;
    plan = planner_choose(&context);
}

/* The strategy, or the reason why there is none. */
static const char *outcome_for(const char *source)
{
    arena_free(&analysis.arena);
    analysis = (struct analysis){0};
    context.source = source;
    cr_assert(arena_try(&arena, choose, NULL), "%s", arena.problem);
    return plan.strategy ? plan.strategy : plan.reason;
}

Test(planner, the_least_change_that_is_exact_wins)
{
    cr_expect_str_eq(outcome_for(BLIND), "resize");
    cr_expect(plan.local[0] == 128 && !plan.source && plan.takes_any_group);
    cr_expect_str_eq(outcome_for(IDS), "virtualise");
    cr_expect(plan.local[0] == 128 && strstr(plan.prelude, "#define GPUSHIM_X 1024\n"));
    cr_expect_str_eq(outcome_for(PEERS), "fold");
    cr_expect(plan.local[0] == 171 && plan.keeps_groups && !plan.takes_any_group);
}

Test(planner, a_required_size_needs_a_rebuilt_kernel)
{
    memcpy(context.limits.required, (size_t[]){1024, 1, 1}, sizeof context.limits.required);
    cr_expect_str_eq(outcome_for(BLIND), "virtualise");
    ask_for(2048, 512);
    cr_expect_str_eq(outcome_for(BLIND), "no device would take this launch");
}

Test(planner, uneven_groups)
{
    ask_for(2000, 1024);
    cr_expect_str_eq(outcome_for(BLIND), "resize");
    cr_expect_eq(plan.local[0], 200);
    cr_expect_str_eq(outcome_for(IDS), "virtualise");
    cr_expect(!plan.needs_extent);
    cr_expect_str_eq(outcome_for(PEERS),
                     "gpushim-fold is of an earlier release, which has no uneven groups");
    context.options = "-cl-uniform-work-group-size";
    cr_expect_str_eq(outcome_for(IDS), "it was built with -cl-uniform-work-group-size");
}

Test(planner, each_physical_item_has_a_logical_one_where_a_loop_needs_it)
{
    ask_for(1030, 1024);
    tool_answer = FOLD_EVEN_BY_DEFAULT FOLD_ENDING;
    cr_expect_str_eq(outcome_for(PEERS), "fold");
    cr_expect(plan.local[0] == 171 && plan.needs_extent);
    tool_answer = FOLD_EVEN_BY_DEFAULT FOLD_TEST_OF_ITEMS FOLD_ENDING;
    cr_expect_str_eq(outcome_for(PEERS), "fold");
    cr_expect_eq(plan.local[0], 6);
}

Test(planner, loops_that_llvmpipe_may_cut_short_are_unproven)
{
    const char *looping = K("while (*o) barrier(1);");
    cr_expect_str_eq(outcome_for(looping), "fold");
    cr_expect_null(plan.reason);
    static const struct device_identity llvmpipe = {.name = "llvmpipe (LLVM 15.0.6, 256 bits)"};
    context.subject.device = &llvmpipe;
    cr_expect_str_eq(outcome_for(looping), "fold");
    cr_expect(plan.reason && strstr(plan.reason, "65,535 rounds"));
    cr_expect_str_eq(outcome_for(PEERS), "fold");
    cr_expect_null(plan.reason);
    cr_expect_str_eq(outcome_for(K("while (*o) o++;")), "resize");
    cr_expect_null(plan.reason);
}

Test(planner, only_resize_handles_groups_that_the_driver_chooses)
{
    context.ndrange.has_local = false;
    cr_expect_str_eq(outcome_for(BLIND), "resize");
    cr_expect_str_eq(outcome_for(IDS), "it can see its groups, and their size is not well defined");
}

Test(planner, doubt_leaves_the_launch_unrepaired)
{
    cr_expect_str_eq(outcome_for(K("*o = lane();")), "it uses lane, whose effect is not known");
    context.why_no_source = "no source";
    cr_expect_str_eq(outcome_for(NULL), "no source");
    context.why_no_rebuild = "no arguments";
    cr_expect_str_eq(outcome_for(IDS), "no arguments");
    cr_expect_str_eq(outcome_for(BLIND), "resize");
}

Test(planner, the_fold_tool_may_be_missing_decline_or_fail)
{
    tool_answer = NULL;
    cr_expect_str_eq(outcome_for(PEERS), "it uses barrier, and gpushim-fold is not at hand");
    cr_expect(strstr(plan.code_to_fold, "barrier(1);"));
    tool_answer = FOLD_DECLINED "it uses goto\n";
    cr_expect_str_eq(outcome_for(PEERS), "it cannot be folded, as it uses goto");
    tool_answer = "cut sho";
    cr_expect_str_eq(outcome_for(PEERS), "gpushim-fold failed, or took too long");
}

Test(planner, line_numbers_need_a_compiler_that_counts_as_clang_does)
{
    probe_answer = " gpushim_took_5_4 ";
    const char *reason = "it uses __LINE__, and the device's compiler counts lines in its own way";
    cr_expect_str_eq(outcome_for(K("barrier(1); *o = __LINE__;")), reason);
    cr_expect_str_eq(outcome_for(K("*o = get_local_id(0) + __LINE__;")), reason);
    cr_expect_str_eq(outcome_for(K("*o = __LINE__;")), "resize");
    probe_answer = " gpushim_took_5_6 ";
    cr_expect_str_eq(outcome_for(K("barrier(1); *o = __LINE__;")), "fold");
}

Test(planner, the_first_releases_tool_is_trusted_only_where_its_files_are)
{
    tool_answer = "folded\n" FOLD_ENDING;
    probe_answer = " gpushim_took_5_6 ";
    cr_expect_str_eq(
        outcome_for(K("barrier(1); *o = __LINE__;")),
        "it uses barrier, and an earlier release folded it, which may get __LINE__ wrong");
    cr_expect_str_eq(outcome_for(K("barrier(1); *o = 1;")), "fold");
}

Test(planner, a_condition_on_a_position_is_trusted_only_if_the_probe_had_it)
{
    const char *on_line = "#define HERE __LINE__\n#if HERE > 1\n#endif\n" BLIND;
    probe_answer = " gpushim_took_0 gpushim_took_5_6 ";
    cr_expect_str_eq(outcome_for(on_line), "resize");
    cr_expect_str_eq(outcome_for("#if A\n#line 9\n#endif\n#if __LINE__\n#endif\n" BLIND),
                     "a condition depends on __LINE__, and its line is not certain");
    cr_expect_str_eq(outcome_for("#if 1 + \\\n __LINE__\n#endif\n" BLIND),
                     "a condition depends on __LINE__, and its line is not certain");
    probe_answer = " gpushim_took_0 ";
    cr_expect_str_eq(outcome_for(on_line),
                     "it uses __LINE__, and the device's compiler counts lines in its own way");
    cr_expect_str_eq(outcome_for("#if __has_include_next(<a.h>)\n#endif\n" BLIND),
                     "its conditions depend on __has_include_next");
    cr_expect_str_eq(outcome_for("#define HERE __LINE__\n#if OTHER\n#endif\n" BLIND), "resize");
}

Test(planner, a_variable_may_not_be_named_like_the_attribute_that_is_replaced)
{
    const char *reason = "it has its own meaning for reqd_work_group_size";
    cr_expect_str_eq(outcome_for(K("int reqd_work_group_size = get_local_id(0);")), reason);
    cr_expect_str_eq(outcome_for(K("int reqd_work_group_size; barrier(1);")), reason);
}

Test(planner, rules_force_and_forbid)
{
    add_rules("[a]\nforbid = resize\n");
    cr_expect_str_eq(outcome_for(BLIND), "virtualise");
    add_rules("[b]\nforce = virtualise\n");
    cr_expect_str_eq(outcome_for(PEERS), "virtualise");
    add_rules("[c]\nforbid = all\n");
    cr_expect_str_eq(outcome_for(PEERS), "a rule forbids virtualise");
}

Test(planner, a_rebuild_rule_is_followed_only_where_it_fits)
{
    add_rules(REBUILD_RULE);
    context.options = "-D N=1024";
    cr_expect_str_eq(outcome_for(PEERS), "rebuild");
    cr_expect_str_eq(plan.options, "-D N=200");
    context.options = "-D N=1024 -U N";
    cr_expect_str_eq(outcome_for(PEERS), "fold");
    /* Unread source may have variables at program scope. */
    context.options = "-D N=1024 -cl-std=CL2.0 -include other.h";
    cr_expect_str_eq(outcome_for(PEERS),
                     "its program has variables that a rebuilt copy would not share");
}

Test(planner, a_rebuild_rule_must_keep_line_numbers)
{
    add_rules(REBUILD_RULE "rebuild-replace = \"barrier\", \"\\nbarrier\"\n");
    context.options = "-D N=1024";
    probe_answer = " gpushim_took_5_6 ";
    cr_expect_str_eq(outcome_for(PEERS), "rebuild");
    cr_expect_str_eq(outcome_for(K("barrier(1); *o = __LINE__;")), "fold");
}

Test(planner, a_built_in_rule_does_not_vouch_for_edited_source)
{
    SCOPED_TEXT(problems);
    rules_load(&rules, "", &problems);
    context.subject =
        (struct subject){&device, .kernel = "calcLUT", .fingerprint = 0x081e81b2286e5b6e};
    context.options = "-D WGS=1024";
    const char *source = "__kernel void calcLUT(void) { barrier(1); }";
    cr_expect_str_eq(outcome_for(source), "rebuild");
    context.source_was_edited = true;
    cr_expect_str_eq(outcome_for(source), "fold");
}

static void ask_to_split(size_t local)
{
    ask_for(2048, local);
    context.parts = 8;
    context.has_offsets = true;
}

Test(planner, a_split_rebuilds_only_a_kernel_that_sees_the_whole_launch)
{
    ask_to_split(64);
    cr_expect_str_eq(outcome_for(IDS), "split");
    cr_expect(plan.local[0] == 64 && !plan.source && !plan.needs_extent);
    cr_expect_str_eq(outcome_for(K("*o = get_num_groups(0);")), "split");
    cr_expect(plan.source && plan.needs_extent);
    ask_to_split(1024);
    cr_expect_str_eq(outcome_for(K("*o = get_global_size(0);")), "resize");
    cr_expect(plan.source && plan.needs_extent);
}

Test(planner, a_split_is_exact_or_refused)
{
    const char *waits = "it has a loop that may wait for other groups";
    ask_to_split(64);
    cr_expect_str_eq(outcome_for(K("*o = lane();")), "it uses lane, whose effect is not known");
    cr_expect_str_eq(outcome_for(K("while (atomic_or(o, 0) < 9) {}")), waits);
    cr_expect_str_eq(outcome_for(K("while (*(volatile __global int *)o);")), waits);
    cr_expect_str_eq(outcome_for(K("do {} while (atomic_cmpxchg(o, 0, 1));")), "split");
    cr_expect_str_eq(outcome_for("__global int n;" K("n = get_group_id(0);")),
                     "its program has variables that a rebuilt copy would not share");
    cr_expect_str_eq(outcome_for("#define S(x) #x\n#define T(x) S(x)\n" K(
                         "*o = get_global_size(0) + sizeof T(get_global_size);")),
                     "a macro makes a string or another name of get_global_size");
    context.why_no_source = "no source";
    cr_expect_str_eq(outcome_for(NULL), "no source");
    add_rules("[a]\nforce = split\n");
    cr_expect_str_eq(outcome_for(NULL), "split");
    cr_expect(plan.reason);
    context.has_offsets = false;
    cr_expect_str_eq(outcome_for(IDS), "OpenCL 1.0 has no global offsets, which its parts need");
}
