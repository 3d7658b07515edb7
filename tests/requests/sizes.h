/* Sizes as Hadoop has them, (memory in MB, vcores), for the tests of the model's pure parts. */
#pragma once

#include "requests/size.h"

#define SIZE(mem, cpus) ((const double[]){(mem), (cpus)})

static inline Sizing stock_sizing(Calculator calculator) {
    return (Sizing){.calculator = calculator,
                    .width = 2,
                    .mem = 0,
                    .cpus = 1,
                    .unit = 1,
                    .minimum = {1024, 1},
                    .increment = {1024, 1},
                    .maximum = {8192, 4}};
}
