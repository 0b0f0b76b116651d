#pragma once

/* Prints what an SHT4x on TWIM0 measures, every 10 s. On a node without one it does nothing. */
void climate_start(void);
