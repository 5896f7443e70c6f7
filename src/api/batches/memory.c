#include "api/batches/memory.h"

#include "api/context.h"

#include <stdlib.h>
#include <unistd.h>

/* It lies before a block of the host, and keeps that aligned. */
typedef union header {
    struct {
        rf_batch_memory *home;
        union header *next_spare;
    };
    char padding[256];
} header;

struct rf_batch_memory {
    int gpu;
    int64_t bytes;
    pid_t process;
    pthread_mutex_t lock; /* guards the rest */
    int64_t room;         /* for more spare blocks */
    int64_t users;        /* the blocks that are out, and the loader until it closes this */
    header *spare;
};

rf_batch_memory *rf_batch_memory_open(int gpu, int64_t bytes, int64_t most_spare) {
    rf_batch_memory *memory = riffle_allocate(RIFFLE_NO_GPU, sizeof *memory);
    if (memory)
        *memory = (rf_batch_memory){gpu,        bytes,     getpid(), PTHREAD_MUTEX_INITIALIZER,
                                    most_spare, .users = 1};
    return memory;
}

void *rf_batch_memory_take(rf_batch_memory *memory) {
    if (memory->gpu != RIFFLE_NO_GPU) return riffle_allocate(memory->gpu, memory->bytes);
    pthread_mutex_lock(&memory->lock);
    header *block = memory->spare;
    if (block) {
        memory->spare = block->next_spare;
        memory->room++;
    } else {
        block = riffle_allocate(RIFFLE_NO_GPU, (int64_t)sizeof *block + memory->bytes);
    }
    memory->users += block != NULL;
    pthread_mutex_unlock(&memory->lock);
    if (!block) return NULL;
    block->home = memory;
    return block + 1;
}

/* Called with the lock. */
static void leave(rf_batch_memory *memory) {
    bool is_last = !--memory->users;
    pthread_mutex_unlock(&memory->lock);
    if (is_last) riffle_free(RIFFLE_NO_GPU, memory);
}

void rf_batch_memory_close(rf_batch_memory *memory) {
    if (!memory) return;
    pthread_mutex_lock(&memory->lock);
    memory->room = 0;
    for (header *block; (block = memory->spare); riffle_free(RIFFLE_NO_GPU, block))
        memory->spare = block->next_spare;
    leave(memory);
}

void riffle_free_batch(int gpu, void *data) {
    if (gpu != RIFFLE_NO_GPU || !data) {
        riffle_free(gpu, data);
        return;
    }
    header *block = (header *)data - 1;
    rf_batch_memory *memory = block->home;
    /* In the child of a fork, the lock may be held by a thread that is gone. */
    if (memory->process == getpid()) {
        pthread_mutex_lock(&memory->lock);
        if (memory->room) {
            memory->room--;
            block->next_spare = memory->spare;
            memory->spare = block;
            block = NULL;
        }
        leave(memory);
    }
    riffle_free(RIFFLE_NO_GPU, block);
}
