// A new thread would reserve as large a stack as the main thread's, which may be the whole memory limit.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>

__attribute__((constructor(101))) static void keep_thread_stacks_small(void) {
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_setstacksize(&defaults, 8 << 20);
    pthread_setattr_default_np(&defaults);
}
