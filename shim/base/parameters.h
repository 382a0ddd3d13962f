/* Turns the list of types in an API table into parameters, arguments or statements. */
#pragma once

/* clang-format off */

/* Applies `each(type, name)` to up to 14 types. The last is named a1, the one before it a2... */
#define FOR_PARAMETERS(each, ...) \
    PICK_16TH(_, ##__VA_ARGS__, EACH_14, EACH_13, EACH_12, EACH_11, EACH_10, EACH_9, EACH_8, \
              EACH_7, EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, EACH_0)(each, ##__VA_ARGS__)
#define PICK_16TH(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, picked, ...) picked
#define EACH_0(each)
#define EACH_1(each, type) each(type, a1)
#define EACH_2(each, type, ...) each(type, a2) EACH_1(each, __VA_ARGS__)
#define EACH_3(each, type, ...) each(type, a3) EACH_2(each, __VA_ARGS__)
#define EACH_4(each, type, ...) each(type, a4) EACH_3(each, __VA_ARGS__)
#define EACH_5(each, type, ...) each(type, a5) EACH_4(each, __VA_ARGS__)
#define EACH_6(each, type, ...) each(type, a6) EACH_5(each, __VA_ARGS__)
#define EACH_7(each, type, ...) each(type, a7) EACH_6(each, __VA_ARGS__)
#define EACH_8(each, type, ...) each(type, a8) EACH_7(each, __VA_ARGS__)
#define EACH_9(each, type, ...) each(type, a9) EACH_8(each, __VA_ARGS__)
#define EACH_10(each, type, ...) each(type, a10) EACH_9(each, __VA_ARGS__)
#define EACH_11(each, type, ...) each(type, a11) EACH_10(each, __VA_ARGS__)
#define EACH_12(each, type, ...) each(type, a12) EACH_11(each, __VA_ARGS__)
#define EACH_13(each, type, ...) each(type, a13) EACH_12(each, __VA_ARGS__)
#define EACH_14(each, type, ...) each(type, a14) EACH_13(each, __VA_ARGS__)

/* Each item is preceded by a comma, to follow something else. */
#define MORE_PARAMETERS(...) FOR_PARAMETERS(AS_PARAMETER, ##__VA_ARGS__)
#define MORE_ARGUMENTS(...) FOR_PARAMETERS(AS_ARGUMENT, ##__VA_ARGS__)
#define AS_PARAMETER(type, name) , type name
#define AS_ARGUMENT(type, name) , name

#define PARAMETERS(...) WITHOUT_FIRST(_ MORE_PARAMETERS(__VA_ARGS__))
#define ARGUMENTS(...) WITHOUT_FIRST(_ MORE_ARGUMENTS(__VA_ARGS__))
#define WITHOUT_FIRST(...) DROP_FIRST(__VA_ARGS__)
#define DROP_FIRST(first, ...) __VA_ARGS__

/* clang-format on */
