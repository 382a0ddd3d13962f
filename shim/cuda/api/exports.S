/* The CUDA, HIP and NVRTC functions that a linked program finds. See intercept/stubs.h. */
#include "intercept/stub.inc"

/* Ties a name, and its per-thread forms, to the hook of its signature. */
.macro hooked name, signature
.irp form, \name, \name\()_ptsz, \name\()_ptds, \name\()_spt
    .set .Lis_hooked_\form, 1
    .set .Lhook_\form, cuda_hook_\signature
.endr
.endm

#define HOOK(name, since, signature, kind) hooked name, signature;
#include "cuda/driver/functions.def"

.macro entries names:vararg
.irp name, \names
.ifdef .Lis_hooked_\name
    export \name, .Lhook_\name
.else
    export \name, cuda_forward
.endif
.endr
.endm

#include "cuda/api/exports.inc"

/* HIP's headers have given these C++ names. */
export _Z22hipCreateSurfaceObjectPP13__hip_surfacePK15hipResourceDesc, .Lhook_hipCreateSurfaceObject
export _Z23hipDestroySurfaceObjectP13__hip_surface, .Lhook_hipDestroySurfaceObject
export _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j, .Lhook_hipExtModuleLaunchKernel
export _Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_, .Lhook_hipHccModuleLaunchKernel
