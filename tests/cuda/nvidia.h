// All of CUDA's interface.
#include <cuda.h>
#include <cudaEGL.h>
#include <cudaGL.h>
#include <cuda_egl_interop.h>
#include <cuda_gl_interop.h>
#include <cuda_runtime_api.h>
#include <cuda_vdpau_interop.h>
#include <nvrtc.h>

#include <cudaVDPAU.h> // after the others, as it does not include VDPAU's own header
