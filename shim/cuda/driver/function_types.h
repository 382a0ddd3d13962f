/* A type for each function that the shim hooks or calls: cudaMalloc_type, and so on. */
#pragma once

#include "base/each.h"
#include "formats/cuda_types.h"

/* For a signature's parameters: "void *to, size_t size". */
#define TYPED_LIST(...) WITHOUT_FIRST(_ FOR_PARAMETERS(AS_TYPED, ##__VA_ARGS__))
#define AS_TYPED(type, name) , type name

#define SIGNATURE(name, handling, ...) typedef int name##_signature(TYPED_LIST(__VA_ARGS__));
#include "cuda/driver/signatures.def"
#undef SIGNATURE

#define HOOK(name, since, signature, kind) typedef signature##_signature name##_type;
#include "cuda/driver/functions.def"
#undef HOOK

#define OWN_CALL(name, ...) typedef int name##_type(__VA_ARGS__);
#include "cuda/driver/own_calls.def"
#undef OWN_CALL
