MEMORY
{
    FLASH (rx)   : ORIGIN = 0x00000000, LENGTH = 1024K - 16K
    SETTINGS (r) : ORIGIN = 1024K - 16K, LENGTH = 16K
    RAM (rw)     : ORIGIN = 0x20000000, LENGTH = 256K
}

ENTRY(Reset_Handler)
settings_flash = ORIGIN(SETTINGS);

SECTIONS
{
    .text : {
        KEEP(*(.vectors))
        /* The testbed's own: the CLI, the console, the workloads and the built-in schemes. */
        instruments_flash_start = .;
        *libinstruments.a:*(.text* .rodata*)
        *libnode.a:trace.c.*(.text*)
        *libschemes.a:*(.text* .rodata*)
        *libstack.a:*cli[._]*(.text* .rodata*)
        instruments_flash_end = .;
        *(.text*)
        *(.rodata*)
        . = ALIGN(4);
        constructors_start = .;
        KEEP(*(SORT(.init_array.*) .init_array))
        constructors_end = .;
    } > FLASH

    .ARM.exidx : { *(.ARM.exidx*) } > FLASH

    /* No chip has memory here. Only the emulator's core for observers does (trace/trace.h). */
    .trace_state 0x30000000 (INFO) : { *(.bss.trace_state) }
    ASSERT(SIZEOF(.trace_state) <= 32K, "the observers' variables do not fit")

    /* The main stack lies lowest, so that an overflow faults and corrupts nothing. */
    .stacks (NOLOAD) : {
        . += 8K;
        main_stack_top = .;
    } > RAM

    .data : ALIGN(4) {
        data_start = .;
        *(.data*)
        . = ALIGN(4);
        data_end = .;
    } > RAM AT > FLASH
    data_image = LOADADDR(.data);

    .bss (NOLOAD) : {
        bss_start = .;
        *libinstruments.a:*(.bss*)
        *libschemes.a:*(.bss*)
        *libstack.a:*cli[._]*(.bss*)
        instruments_bss_end = .;
        *(.bss* COMMON)
        . = ALIGN(8);
        bss_end = .;
    } > RAM

    /* Thread mode waits for jobs on a small stack at the very top. */
    idle_stack_top = ORIGIN(RAM) + LENGTH(RAM);
    free_ram_start = bss_end;
    free_ram_end = idle_stack_top - 512;
    ASSERT(free_ram_start <= free_ram_end, "the image's variables do not fit into the chip's RAM")
}
