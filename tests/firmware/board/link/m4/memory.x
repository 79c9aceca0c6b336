/* QEMU's mps2-an386. The stack is at the bottom of RAM, so that overflowing it is a fault. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  STACK : ORIGIN = 0x21000000, LENGTH = 14M
  RAM   : ORIGIN = 0x21E00000, LENGTH = 2M
}

_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_stack_end = ORIGIN(STACK);
