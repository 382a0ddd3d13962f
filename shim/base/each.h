/* Macros that turn the parameters of a table's row into C. */
#pragma once

/* clang-format off */

/* Applies `each` to each of up to 14 parameters, which are lists in parentheses. */
#define FOR_PARAMETERS(each, ...) \
    PICK_16TH(_, ##__VA_ARGS__, EACH_14, EACH_13, EACH_12, EACH_11, EACH_10, EACH_9, EACH_8, \
              EACH_7, EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, EACH_0)(each, ##__VA_ARGS__)
#define PICK_16TH(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, picked, ...) picked
#define EACH_0(each)
#define EACH_1(each, first) each first
#define EACH_2(each, first, ...) each first EACH_1(each, __VA_ARGS__)
#define EACH_3(each, first, ...) each first EACH_2(each, __VA_ARGS__)
#define EACH_4(each, first, ...) each first EACH_3(each, __VA_ARGS__)
#define EACH_5(each, first, ...) each first EACH_4(each, __VA_ARGS__)
#define EACH_6(each, first, ...) each first EACH_5(each, __VA_ARGS__)
#define EACH_7(each, first, ...) each first EACH_6(each, __VA_ARGS__)
#define EACH_8(each, first, ...) each first EACH_7(each, __VA_ARGS__)
#define EACH_9(each, first, ...) each first EACH_8(each, __VA_ARGS__)
#define EACH_10(each, first, ...) each first EACH_9(each, __VA_ARGS__)
#define EACH_11(each, first, ...) each first EACH_10(each, __VA_ARGS__)
#define EACH_12(each, first, ...) each first EACH_11(each, __VA_ARGS__)
#define EACH_13(each, first, ...) each first EACH_12(each, __VA_ARGS__)
#define EACH_14(each, first, ...) each first EACH_13(each, __VA_ARGS__)

#define WITHOUT_FIRST(...) DROP_FIRST(__VA_ARGS__)
#define DROP_FIRST(first, ...) __VA_ARGS__

/* clang-format on */
