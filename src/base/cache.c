#include "base/cache.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
#include <malloc.h>

enum { HUGE_PAGE = 2 << 20, ADVISED_BYTES = 256 << 20, MAPPED_FROM = 1 << 20, MOST_MAPPED = 65536 };

/* It grows the heap by one untouched block, advises on that, and gives it back to malloc, which is
 * told to keep it. The advice stays with the addresses. */
void prefer_huge_pages(void) {
    (void)mallopt(M_TRIM_THRESHOLD, ADVISED_BYTES + HUGE_PAGE);
    (void)mallopt(M_MMAP_MAX, 0);
    char *block = malloc(ADVISED_BYTES);
    if (block != NULL)
        (void)madvise(block + -(uintptr_t)block % HUGE_PAGE, ADVISED_BYTES - HUGE_PAGE,
                      MADV_HUGEPAGE);
    free(block);
    (void)mallopt(M_MMAP_MAX, MOST_MAPPED);
    (void)mallopt(M_MMAP_THRESHOLD, MAPPED_FROM);
}
#else
void prefer_huge_pages(void) {}
#endif
