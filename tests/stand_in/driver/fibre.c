/* A switch pushes the registers that a callee must keep, changes stacks, and pops them.
 * swapcontext would also make a system call for the signal mask, at fifty times the cost. */

#include "tests/stand_in/driver/fibre.h"

#include <string.h>

#define DEFINE_SWITCH(body)                                                               \
    __asm__(".pushsection .text\n.p2align 4\n.globl fibre_switch\n.hidden fibre_switch\n" \
            ".type fibre_switch, %function\nfibre_switch:\n" body ".popsection")

#if defined(__x86_64__)

/* The last word stands for the address that a call of the entry would have pushed. */
enum { FRAME_WORDS = 8, RETURN_WORD = 6 };

DEFINE_SWITCH("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
              "mov %rsp, (%rdi); mov %rsi, %rsp\n"
              "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
              "ret\n");

#elif defined(__aarch64__)

enum { FRAME_WORDS = 20, RETURN_WORD = 1 };

#define EACH_PAIR(move)                                                                         \
    move " x29, x30, [sp]\n" move " x19, x20, [sp, 16]\n" move " x21, x22, [sp, 32]\n" move     \
         " x23, x24, [sp, 48]\n" move " x25, x26, [sp, 64]\n" move " x27, x28, [sp, 80]\n" move \
         " d8, d9, [sp, 96]\n" move " d10, d11, [sp, 112]\n" move " d12, d13, [sp, 128]\n" move \
         " d14, d15, [sp, 144]\n"
#define PUSH_ALL "sub sp, sp, 160\n" EACH_PAIR("stp")
#define POP_ALL EACH_PAIR("ldp") "add sp, sp, 160\n"

DEFINE_SWITCH(PUSH_ALL "mov x2, sp\n str x2, [x0]\n mov sp, x1\n" POP_ALL "ret\n");

#else
#error "The stand-in has fibres for x86-64 and AArch64 only."
#endif

void *fibre_create(char *top, void (*entry)(void))
{
    char *frame = top - FRAME_WORDS * sizeof(void *);
    memset(frame, 0, FRAME_WORDS * sizeof(void *));
    memcpy(frame + RETURN_WORD * sizeof(void *), &entry, sizeof entry);
    return frame;
}
