/* The two things that newlib asks of a system with no heap and no files. */
#include <assert.h>
#include <stddef.h>

#include "console/records.h"

void *_sbrk(ptrdiff_t) {
    return (void *)-1;
}

void __assert_func(const char *file, int line, const char *, const char *condition) {
    records_fail(__builtin_return_address(0), "assertion at %s:%d: %s", file, line, condition);
}
