/* Whose code a path holds. The shim and the report both use this to choose the line to name. */
#pragma once

/* The least likely to be what the user is looking for comes first. */
enum ownership {
    OWNED_BY_RUNTIME, /* a language's runtime, or a binding that only passes calls on */
    OWNED_BY_PACKAGE, /* something installed, which may yet be the program itself */
    OWNED_BY_USER,
};

/* Of a source file or a binary. Nothing is known against NULL. */
enum ownership ownership_of(const char *path);
/* The same for a Python file. One in a bin folder, with no suffix, only starts an installed
 * program. */
enum ownership ownership_of_script(const char *path);
