/*
 * CUDA and HIP have a thousand functions, whose parameters change between releases. So each gets
 * only a stub, which puts its own address in a spare floating-point register and jumps to
 * cuda_forward(). That passes on every register and stack word that an argument could be in.
 */
#pragma once

#define CUDA_STUB_SIZE 16
/* Stubs with no name, for the pointers that programs look up. A runtime asks for some 450. */
#define CUDA_SPARE_STUBS 768

#ifndef __ASSEMBLER__
#include <stdint.h>

/* The named stubs follow the spare ones. */
extern const char cuda_stubs[] __attribute__((visibility("hidden")));

typedef uintptr_t word;

/* clang-format off */
#define EACH_WORD(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17)
#define WORD_PARAMETER(n) word w##n,
#define ANY_PARAMETERS EACH_WORD(WORD_PARAMETER) double f0, double f1
/* clang-format on */

struct any_arguments {
    word words[18];
    double reals[2];
};

typedef int any_function(ANY_PARAMETERS);

int cuda_forward(ANY_PARAMETERS, double stub);
#endif
