/* QEMU's virt, which zeroes RAM. The stack is at the bottom, so that overflowing it is a fault. */
ENTRY(_start)

SECTIONS
{
  _stack_end = 0x40000000;
  . = 0x41400000;
  _stack_start = .;
  .text : { *(.text .text.*) }
  .rodata : { *(.rodata .rodata.*) *(.got) }
  .data : { *(.data .data.*) }
  .bss (NOLOAD) : { *(.bss .bss.*) }
  /DISCARD/ : { *(.eh_frame*) }
}
