/* QEMU's virt, which zeroes RAM and starts at the bottom of it. The start-up code makes all that is
   below the stack read-only, so that overflowing it is a fault. */
ENTRY(_start)

SECTIONS
{
  . = 0x80000000;
  _flash_start = .;
  .text : { KEEP(*(.text.start)) *(.text .text.*) }
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
  . = 0x80800000;
  _stack_end = .;
  . += 14M;
  _stack_start = .;
  .data : { *(.data .data.* .sdata .sdata.*) }
  .bss (NOLOAD) : { *(.bss .bss.* .sbss .sbss.*) }
  /DISCARD/ : { *(.eh_frame*) }
}
