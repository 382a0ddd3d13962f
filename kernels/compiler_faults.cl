/* Put before a folded kernel. Each macro steers one compiler round a fault, and changes nothing for
 * others.
 */
/* clang-format off */

#ifdef __INTEL_LLVM_COMPILER
/* Before a loop of the program's. This compiler reorders floating-point sums in loops that it
 * vectorises, even without fast math, and folding leads it to vectorise those. */
#define GPUSHIM_KEEP_ORDER _Pragma("clang loop vectorize(disable)")
/* After a variable in local memory. If its address is never stored, this compiler may move a read
 * of it across a barrier, past a write through a pointer that it kept for after the barrier. */
#define GPUSHIM_EXPOSE(variable) { __local const volatile void *volatile gpushim_address = &variable; (void)gpushim_address; }
/* On the turns' copies of a floating-point variable. Otherwise this compiler may turn (a + b) * r
 * into a * r + b * r, even without fast math. Also on the states where they are all tested,
 * since its vectoriser crashes if it can test four or sixteen at once. */
#define GPUSHIM_OPAQUE volatile
#else
#define GPUSHIM_KEEP_ORDER
#define GPUSHIM_EXPOSE(variable)
#define GPUSHIM_OPAQUE
#endif

/* Mesa alone compiles for SPIR and hides that. */
#if (defined(__SPIR32__) || defined(__SPIR64__)) && !defined(__SPIR__)
/* The bound of a loop over turns, hidden so that it is not unrolled. If it is, Mesa 22.3 drops the
 * writes to a padded struct that is copied and then written again. It ignores #pragma nounroll. */
#define GPUSHIM_TURNS (GPUSHIM_FOLD + get_work_dim() / 4)
/* On the turns' copies of a packed struct. Mesa 22.3 gets such arrays wrong and no way round is
 * known, so this stops the build. */
#define GPUSHIM_PACKED gpushim_this_compiler_misplaces_packed_structs
/* Whether to skip a turn in a region that every item runs. llvmpipe runs its unused lanes too, and
 * they read 0 from private arrays. A loop whose counter is there would not end in them, and that
 * cuts the other lanes' loops short. Their state is 0 too, which keeps them out. */
#define GPUSHIM_IS_SPARE (gpushim_state[gpushim_turn] == 0)
#else
#define GPUSHIM_TURNS GPUSHIM_FOLD
#define GPUSHIM_PACKED
#define GPUSHIM_IS_SPARE gpushim_is_spare(gpushim_turn)
#endif

/* clang-format on */
