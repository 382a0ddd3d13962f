// fits(function) is whether the forwarder passes on all of a function's arguments, and its result.
#include <type_traits>

constexpr size_t WORDS = ARGUMENT_WORDS;
constexpr size_t REALS = ARGUMENT_REALS;
// On x86-64 a struct of more than two words is on the stack, even while registers are free.
constexpr size_t REGISTERS = 6;

template <typename Type> constexpr size_t words_of()
{
    return std::is_floating_point<Type>::value ? 0 : (sizeof(Type) + 7) / 8;
}

template <typename Result, typename... Parameters> constexpr bool fits(Result (*)(Parameters...))
{
    size_t words = (words_of<Parameters>() + ... + 0);
    size_t stacked = ((words_of<Parameters>() > 2 ? words_of<Parameters>() : 0) + ... + 0);
    size_t reals = (std::is_floating_point<Parameters>::value + ... + 0);
    return std::is_enum<Result>::value && words <= WORDS && stacked <= WORDS - REGISTERS &&
           reals <= REALS;
}
