/* What the stand-in's own tests share. Each test has device 0 current, and a second device. */
#pragma once

#include "tests/stand_in/cuda.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, 0)
#define TEST(name) cmocka_unit_test_setup_teardown(name, open_device, close_device)
/* Device code, as a string. All of it is on line 1. */
#define CUDA(...) #__VA_ARGS__
/* The text of a kernel `run`, with the parameter `int *data`. */
#define KERNEL(...) "extern \"C\" __global__ void run(int *data) {" #__VA_ARGS__ "}"

enum { DEVICE_BYTES = 64 << 20 };

int open_device(void **state);
int close_device(void **state);
/* Retains a device's context and makes it current. */
CUcontext use_device(int ordinal);

/* Returns an image from malloc, or null after setting `log`. */
char *compile(const char *text, const char *target, char log[static 1024]);
CUmodule load(const char *text);
CUresult launch(CUmodule module, unsigned blocks, unsigned threads, CUstream stream,
                void *parameter);
/* Compiles a text, runs its kernel `run` and waits for it. */
CUresult run(const char *text, unsigned blocks, unsigned threads, void *parameter);
/* The same, on a copy of `data` in device memory, which is then copied back. */
CUresult run_on(const char *text, unsigned blocks, unsigned threads, void *data, size_t bytes);

/* Collects what is written to stderr, until the assertion that it holds `words`. */
void overhear(void);
void assert_heard(const char *words);
