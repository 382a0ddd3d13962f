/* Declines a function that has a word whose meaning is not known. */
#pragma once

#include "fold/syntax.h"

/* `is_bound` says for each token whether clang has told what it declares or refers to. `locals` are
 * the function's variables and parameters. */
void check_words_are_known(const struct program *program, struct span span, const bool *is_bound,
                           struct nodes locals);
