#include "outbox.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

static atomic_int delivered;

/* Stands for compression: 20 ms of work, however fast the processor is. */
static void *compress_and_deliver(void *unused) {
    struct timespec used;
    do {
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_nsec < 20 * 1000 * 1000);
    delivered++;
    return unused;
}

bool outbox_send(size_t size) {
    if (size == 0) return false;
    if (size > SIZE_LIMIT) return false;
    if (size <= INLINE_LIMIT) {
        delivered++;
        return true;
    }
    pthread_t worker;
    return pthread_create(&worker, NULL, compress_and_deliver, NULL) == 0 &&
           pthread_detach(worker) == 0;
}

int outbox_delivered(void) { return delivered; }
