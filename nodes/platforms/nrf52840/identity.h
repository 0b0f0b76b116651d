#pragma once

void RNG_IRQHandler(void);
