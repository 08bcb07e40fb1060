/* An outbox that delivers small messages at once and large ones in the background. */
#ifndef OUTBOX_H
#define OUTBOX_H

#include <stdbool.h>
#include <stddef.h>

enum { INLINE_LIMIT = 1000, SIZE_LIMIT = 9000 };

/* Takes a message of `size` bytes, unless it is empty or over the limit. */
bool outbox_send(size_t size);

/* How many messages have arrived. */
int outbox_delivered(void);

#endif
