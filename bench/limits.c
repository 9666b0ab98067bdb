/* Usage: limits THREADS
 *
 * Prints the machine's best rates per second, one a line: double-precision multiply-adds, bytes
 * read, and bytes written to freshly mapped memory (which is what a new R result is). */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#if defined(__AVX512F__)
#define LANES 8
#elif defined(__AVX__)
#define LANES 4
#else
#define LANES 2
#endif

/* CHAINS is enough independent sums to hide the latency, and few enough to stay in registers. */
enum { CHAINS = 12, ROUNDS = 5000000, BYTES = 64 << 20, TRIES = 5 };

typedef double vector __attribute__((vector_size(8 * LANES)));

static void *multiply_add(void *buffer) {
    vector *memory = buffer, factor = memory[0], sums[CHAINS];
    for (int k = 0; k < CHAINS; k++) sums[k] = memory[k + 1];
    for (int round = 0; round < ROUNDS; round++)
        for (int k = 0; k < CHAINS; k++) sums[k] = sums[k] * factor + factor;
    for (int k = 0; k < CHAINS; k++) memory[k + 1] = sums[k];
    return NULL;
}

static void *read_all(void *buffer) {
    vector *memory = buffer, sums[4] = {{0}};
    for (size_t i = 0; i < BYTES / sizeof(vector); i += 4)
        for (int k = 0; k < 4; k++) sums[k] += memory[i + k];
    memory[0] = sums[0] + sums[1] + sums[2] + sums[3];
    return NULL;
}

static void *write_all(void *buffer) { return memset(buffer, 0, BYTES); }

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* Each thread does `amount` of work on a buffer of its own, touched beforehand if `warm`. */
static void print_best_rate(void *(*work)(void *), double amount, int warm, int threads) {
    double best = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        size_t size = (size_t)threads * BYTES;
        char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
        if (memory == MAP_FAILED) exit(1);
        if (warm) memset(memory, 0, size);
        pthread_t workers[threads];
        double start = now();
        for (int i = 0; i < threads; i++)
            if (pthread_create(&workers[i], NULL, work, memory + (size_t)i * BYTES)) exit(1);
        for (int i = 0; i < threads; i++) pthread_join(workers[i], NULL);
        double rate = amount * threads / (now() - start);
        if (rate > best) best = rate;
        munmap(memory, size);
    }
    printf("%g\n", best);
}

int main(int argc, char **argv) {
    int threads = argc > 1 ? atoi(argv[1]) : 1;
    print_best_rate(multiply_add, (double)ROUNDS * CHAINS * LANES, 1, threads);
    print_best_rate(read_all, BYTES, 1, threads);
    print_best_rate(write_all, BYTES, 0, threads);
}
