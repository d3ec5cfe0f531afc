/* Storage takes the first segments of main flash. Their number is also in boards/catalog.py. */
storage_size = 512 * (DEFINED(storage_pages) ? storage_pages : 5);

MEMORY {
    RAM (rw) : ORIGIN = 0x1100, LENGTH = 10K
    STORAGE (r) : ORIGIN = 0x4000, LENGTH = storage_size
    FLASH (rx) : ORIGIN = 0x4000 + storage_size, LENGTH = 48K - storage_size - 32
    VECTORS (r) : ORIGIN = 0xffe0, LENGTH = 32
}

ENTRY(start)

SECTIONS {
    .text : { *(.text .text.*) } > FLASH
    .rodata : { *(.rodata .rodata.*) } > FLASH
    .data : ALIGN(2) { *(.data .data.*) } > RAM AT > FLASH
    .bss (NOLOAD) : ALIGN(2) { *(.bss .bss.*) } > RAM AT > RAM
    .vectors : { *(.vectors) } > VECTORS
}

data_start = ADDR(.data);
data_size = SIZEOF(.data);
data_in_flash = LOADADDR(.data);
bss_start = ADDR(.bss);
bss_size = SIZEOF(.bss);
storage_end = ORIGIN(STORAGE) + LENGTH(STORAGE);
