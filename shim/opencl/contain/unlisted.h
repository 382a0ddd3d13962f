/* Proxies among the arguments of a function whose parameters are not known. */
#pragma once

#include "intercept/any_arguments.h"
#include "opencl/contain/loans.h"

void contain_lend_unlisted(struct loan *loan, struct any_arguments *arguments);
