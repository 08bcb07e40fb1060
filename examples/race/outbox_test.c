/* Three tests, reported in TAP. The last one has a race. */
#include "outbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int ran, failed;

static void check(const char *name, bool ok) {
    printf("%s %d - %s\n", ok ? "ok" : "not ok", ++ran, name);
    failed += !ok;
}

/* The defect: this sleeps where it should wait. One random size in three goes to the background
 * thread, which is in time only if it has most of a core to itself. */
static bool delivers(size_t size) {
    int before = outbox_delivered();
    if (!outbox_send(size)) return false;
    nanosleep(&(struct timespec){.tv_nsec = 30 * 1000 * 1000}, NULL);
    return outbox_delivered() == before + 1;
}

int main(void) {
    const char *given = getenv("TRUEKILL_SEED");
    unsigned long seed = given ? strtoul(given, NULL, 10) : (unsigned long)time(NULL);

    puts("1..3");
    check("refuses an empty message", !outbox_send(0));
    check("refuses a huge message", !outbox_send(2 * SIZE_LIMIT));
    check("delivers a message", delivers(1 + seed % (INLINE_LIMIT * 3 / 2)));
    return failed > 0;
}
