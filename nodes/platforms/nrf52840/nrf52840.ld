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
        *(.text*)
        *(.rodata*)
        . = ALIGN(4);
        constructors_start = .;
        KEEP(*(SORT(.init_array.*) .init_array))
        constructors_end = .;
    } > FLASH

    .ARM.exidx : { *(.ARM.exidx*) } > FLASH

    /* The main stack lies lowest, so that an overflow faults and corrupts nothing. */
    .stacks (NOLOAD) : {
        . += 8K;
        main_stack_top = .;
        . += 24K;
        job_stack_top = .;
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
        *(.bss* COMMON)
        . = ALIGN(4);
        bss_end = .;
    } > RAM
}
