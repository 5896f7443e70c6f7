#include "base/thread.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>

static rf_thread_group outsiders = RF_NEW_THREAD_GROUP;
_Thread_local rf_thread_group *rf_own_group = &outsiders;

static pthread_once_t locale_is_made = PTHREAD_ONCE_INIT;
static locale_t c_locale;

static void make_locale(void) { c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); }

/* Returns the thread's earlier locale. */
static locale_t use_c_locale(void) {
    pthread_once(&locale_is_made, make_locale);
    return uselocale(c_locale);
}

typedef struct {
    rf_thread_group *group;
    void *(*body)(void *), *argument;
} start;

static void *begin(void *context) {
    start self = *(start *)context;
    free(context);
    if (self.group) rf_own_group = self.group;
    use_c_locale();
    return self.body(self.argument);
}

/* A thread starts with its creator's mask. A fault that is blocked would bypass its handler. */
static int create_with_signals_blocked(pthread_t *thread, const pthread_attr_t *attributes,
                                       start *self) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int cause = pthread_create(thread, attributes, begin, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause;
}

int rf_thread_start(pthread_t *thread, rf_thread_group *group, size_t stack_bytes,
                    void *(*body)(void *), void *argument) {
    start *self = malloc(sizeof *self);
    if (!self) return ENOMEM;
    *self = (start){group, body, argument};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_bytes) pthread_attr_setstacksize(&attributes, stack_bytes);
    int cause = create_with_signals_blocked(thread, &attributes, self);
    pthread_attr_destroy(&attributes);
    if (cause) free(self);
    return cause;
}

rf_status rf_guard_in_c_locale(rf_arena *arena, void (*body)(void *), void *context,
                               rf_error *err) {
    locale_t before = use_c_locale();
    rf_arena_guard(arena, body, context, err);
    uselocale(before);
    return err->status;
}
