// Checks of one of the shim's numbers, or of where a field lies, against the real one.
#define SAME(a, b) static_assert((long)(a) == (long)(b), #a)
#define FIELD(type, field, real_type, real_field) \
    SAME(offsetof(ours::type, field), offsetof(real_type, real_field))
