/* Hints to the compiler about calls. Neither changes what the program does. */
#pragma once

/* Left alone, the compiler folds a rare or long path into the function that calls it, which then
 * saves registers for it on the usual path too, or grows too large to be inlined itself. */
#define OUT_OF_LINE __attribute__((noinline))

/* For what runs for every task: all that it calls is inlined, but for what is OUT_OF_LINE. */
#define FLATTENED __attribute__((flatten))
