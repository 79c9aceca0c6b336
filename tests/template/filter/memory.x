/* A small part of QEMU's mps2-an386. Put your chip's addresses and sizes here. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 64K
  STACK : ORIGIN = 0x20000000, LENGTH = 4K
  RAM   : ORIGIN = 0x20001000, LENGTH = 4K
}

/* The stack is at the bottom of RAM, so that overflowing it cannot reach the statics. */
_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_stack_end = ORIGIN(STACK);
