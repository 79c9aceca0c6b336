/* QEMU's virt, which puts a device tree in the first megabyte of RAM and zeroes the rest. */
ENTRY(_start)

SECTIONS
{
  . = 0x40800000;
  _stack_start = .;
  .text : { *(.text .text.*) }
  .rodata : { *(.rodata .rodata.*) *(.got) }
  .data : { *(.data .data.*) }
  .bss (NOLOAD) : { *(.bss .bss.*) }
  /DISCARD/ : { *(.eh_frame*) }
}
