/* Failed calls. */
#pragma once

#include "cuda/driver/call.h"

/* Records a failure, with the facts that will be needed to explain it. */
void cuda_record_failure(struct cuda_call *call, int status);
