// agrees<ours>::with(function) is whether the shim's type for a function matches its real
// declaration.
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace ours
{
#include "cuda/driver/function_types.h"
}

template <typename Type, typename = void> constexpr size_t size_if_known = 0;
template <typename Type>
constexpr size_t
    size_if_known<Type, std::enable_if_t<std::is_object_v<Type>, decltype(void(sizeof(Type)))>> =
        sizeof(Type);

// The shim has void * for handles and device addresses, and declares only the start of some
// structs.
template <typename Our, typename Real> constexpr bool same_parameter()
{
    using OurTarget = std::remove_pointer_t<Our>;
    using RealTarget = std::remove_pointer_t<Real>;
    if (sizeof(Our) != sizeof(Real) || std::is_class_v<Our> != std::is_class_v<Real> ||
        std::is_floating_point_v<Real>)
        return false;
    if (!std::is_pointer_v<Our> || std::is_void_v<OurTarget>)
        return true;
    if (!std::is_pointer_v<Real> || (std::is_const_v<RealTarget> && !std::is_const_v<OurTarget>))
        return false;
    if (std::is_class_v<OurTarget>)
        return std::is_class_v<RealTarget> && size_if_known<OurTarget> <= size_if_known<RealTarget>;
    return size_if_known<OurTarget> == size_if_known<RealTarget>;
}

template <typename Ours> struct agrees;
template <typename... Our> struct agrees<int(Our...)> {
    template <typename Result, typename... Real> static constexpr bool with(Result (*)(Real...))
    {
        if constexpr (sizeof...(Our) == sizeof...(Real))
            return std::is_enum_v<Result> && (same_parameter<Our, Real>() && ...);
        return false;
    }
};
