/* The micro:bit's processor with memory that no real one has. tests/firmware/run tells QEMU. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  STACK : ORIGIN = 0x20000000, LENGTH = 14M
  RAM   : ORIGIN = 0x20E00000, LENGTH = 2M
}

_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_stack_end = ORIGIN(STACK);
