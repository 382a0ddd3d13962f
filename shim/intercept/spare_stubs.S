/* The code of the spare stubs. See stubs.h. */
#include "intercept/stub.inc"

.hidden spare_stubs
.globl spare_stub_code
.hidden spare_stub_code
spare_stub_code:
.set .Lnumber, 0
.rept SPARE_STUBS
    stub (spare_stubs + .Lnumber * STUB_RECORD_SIZE)
    .set .Lnumber, .Lnumber + 1
.endr
.size spare_stub_code, . - spare_stub_code
