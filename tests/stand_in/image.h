/* The contract between an image, which is a shared library for the host, and the driver.
 * Device code sees this too, so it includes nothing and prefixes every name. */
#pragma once

/* An image exports one of these, as stand_in_image. */
typedef struct {
    int architecture;
    /* Constants lie from `begin` to `shared`, and __shared__ variables from there to `end`. */
    char *begin, *shared, *end;
} StandInImage;

/* And one of these for each kernel, as stand_in_kernel_NAME. */
typedef struct {
    void (*run)(const void *parameter);
    unsigned long parameter_bytes;
    unsigned most_threads;
} StandInKernel;

typedef struct {
    unsigned x;
} StandInCoordinate;

typedef struct {
    StandInCoordinate thread, block, threads, blocks;
} StandInPlace;

typedef enum {
    STAND_IN_SYNCWARP,
    STAND_IN_BALLOT,
    STAND_IN_ANY,
    STAND_IN_ALL,
    STAND_IN_MATCH_ANY,
    STAND_IN_SHUFFLE,
    STAND_IN_SHUFFLE_UP,
    STAND_IN_SHUFFLE_DOWN,
    STAND_IN_SHUFFLE_XOR,
    STAND_IN_SYNCTHREADS,
    STAND_IN_SYNCTHREADS_OR,
} StandInCollective;

#pragma GCC visibility push(default)

/* Of the thread that is running. */
extern StandInPlace stand_in_place;

/* Waits for the rest of the warp or block, and returns this thread's result. */
unsigned long stand_in_collective(StandInCollective kind, int line, unsigned mask,
                                  unsigned long value, unsigned operand);
/* Comes before an atomic operation. */
void stand_in_atomic(const void *address, unsigned long bytes);
/* Says that memory has changed, so that a thread that waits for it may yet go on. */
void stand_in_progress(void);
void stand_in_fence(void);
void stand_in_sleep(void);
void stand_in_misaligned(int line, const void *address);
void stand_in_undefined(int line, const char *what);

/* The compiler puts a call of one of these at each access that it cannot prove to be safe. */
#define STAND_IN_EACH_WIDTH(APPLY) APPLY(1) APPLY(2) APPLY(4) APPLY(8) APPLY(16)
#define STAND_IN_DECLARE_CHECKS(bytes)              \
    void stand_in_load##bytes(const void *address); \
    void stand_in_store##bytes(const void *address);
STAND_IN_EACH_WIDTH(STAND_IN_DECLARE_CHECKS)
void stand_in_loadN(const void *address, unsigned long bytes);
void stand_in_storeN(const void *address, unsigned long bytes);
void *stand_in_memcpy(void *target, const void *source, unsigned long bytes);
void *stand_in_memset(void *target, int byte, unsigned long bytes);

#pragma GCC visibility pop
