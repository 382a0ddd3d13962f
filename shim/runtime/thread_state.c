#include "runtime/thread_state.h"

PER_THREAD struct thread_state thread_state;
