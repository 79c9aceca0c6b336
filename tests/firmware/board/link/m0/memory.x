/* The micro:bit. The stack is at the bottom of its 16K of RAM, so that overflowing it is a fault. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  STACK : ORIGIN = 0x20000000, LENGTH = 15K
  RAM   : ORIGIN = 0x20003C00, LENGTH = 1K
}

_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_stack_end = ORIGIN(STACK);
