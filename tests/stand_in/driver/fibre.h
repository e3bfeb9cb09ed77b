/* Stacks that one operating-system thread switches between. A fibre that is not running is
 * just its stack pointer. */
#pragma once

/* A fibre that will call `entry`, which must not return. `top` is aligned to 16 bytes. */
void *fibre_create(char *top, void (*entry)(void));
/* Saves the running fibre in `*from`, and resumes `to`. */
void fibre_switch(void **from, void *to);
